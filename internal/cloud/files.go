package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// DefaultContentType is that of a file that was given none.
const DefaultContentType = "application/octet-stream"

// FileName names what Cloud Storage calls an object.
type FileName struct{ Bucket, Name string }

// File is an object of Cloud Storage, whether it was uploaded or exported. The zero File is none.
type File struct {
	Size     int64
	Modified time.Time
	// Fields is the object in Cloud Storage's JSON, without its links. Only an upload has checksums there.
	Fields Object
}

func (f File) number(key string) int64 {
	value, _ := strconv.ParseInt(Text(f.Fields, key), 10, 64)
	return value
}

// Generation differs between two files that had the same name.
func (f File) Generation() int64 { return f.number("generation") }

// Metageneration counts the versions of one generation's metadata.
func (f File) Metageneration() int64 { return f.number("metageneration") }

// Show returns the object's JSON with its links, which start with the emulator's URL.
func (f File) Show(origin string) Object {
	path := "/storage/v1/b/" + Text(f.Fields, "bucket") + "/o/" + url.PathEscape(Text(f.Fields, "name"))
	shown := maps.Clone(f.Fields)
	shown["selfLink"] = origin + path
	shown["mediaLink"] = origin + "/download" + path + "?generation=" + Text(f.Fields, "generation") + "&alt=media"
	return shown
}

// setVersion writes the fields that follow from a file's two generations.
func (f File) setVersion(generation, metageneration int64) {
	major := strconv.FormatInt(generation, 10)
	minor := strconv.FormatInt(metageneration, 10)
	id := Text(f.Fields, "bucket") + "/" + Text(f.Fields, "name") + "/" + major
	Merge(f.Fields, Object{"id": id, "generation": major, "metageneration": minor, "etag": major + "-" + minor})
}

// newFile returns the first version of some content.
func newFile(name FileName, size, generation int64, created string, settings Object) File {
	fields := Merge(Object{"contentType": DefaultContentType, "storageClass": "STANDARD"}, settings)
	Merge(fields, Object{
		"kind": "storage#object", "bucket": name.Bucket, "name": name.Name, "size": strconv.FormatInt(size, 10),
		"timeCreated": created, "updated": created, "timeStorageClassUpdated": created,
	})
	file := File{Size: size, Fields: fields}
	file.setVersion(generation, 1)
	return file
}

// storedFile gives a file that was exported, or written by hand, the time of its writing as its generation.
func storedFile(bucketName string, stored bucket.File) File {
	file := File{Size: stored.Bytes}
	_ = json.Unmarshal(stored.Metadata, &file.Fields) // Only missing metadata is not JSON.
	if file.Fields == nil || stored.Edited {
		generation := max(stored.Modified.UnixMicro(), file.Generation()+1)
		delete(file.Fields, "md5Hash")
		delete(file.Fields, "crc32c")
		file = newFile(FileName{bucketName, stored.Name}, stored.Bytes, generation, stored.Modified.Format(TimeLayout), file.Fields)
	}
	file.Modified = stored.Modified
	return file
}

// lockFile keeps a file's content and metadata from changing. Nobody holds it while content is sent.
func (c *Cloud) lockFile(ctx context.Context, name FileName) (unlock func(), err error) {
	unlock = c.files.Lock(ctx, name)
	if unlock == nil {
		return nil, spec.EndedEarly(ctx)
	}
	return unlock, nil
}

// findFile needs the file's lock.
func (c *Cloud) findFile(ctx context.Context, name FileName) (File, error) {
	stored, err := c.Buckets.StatFile(ctx, name.Bucket, name.Name)
	if err != nil {
		return File{}, err
	}
	return storedFile(name.Bucket, stored), nil
}

// ListedFile completes an entry of a bucket's walk. It fails with NotFound if the file has gone since.
func (c *Cloud) ListedFile(ctx context.Context, name FileName, stat func() (bucket.File, error)) (File, error) {
	unlock, err := c.lockFile(ctx, name)
	if err != nil {
		return File{}, err
	}
	defer unlock()
	stored, err := stat()
	if err != nil {
		return File{}, err
	}
	return storedFile(name.Bucket, stored), nil
}

// OpenFile returns a file with the content of that same generation.
func (c *Cloud) OpenFile(ctx context.Context, name FileName, conditions Conditions) (File, io.ReadSeekCloser, error) {
	unlock, err := c.lockFile(ctx, name)
	if err != nil {
		return File{}, nil, err
	}
	defer unlock()
	file, err := c.findFile(ctx, name)
	if err = cmp.Or(err, conditions.check(name, file)); err != nil {
		return File{}, nil, err
	}
	content, err := bucket.OpenSeeker(ctx, c.Buckets, name.Bucket, bucket.File{Name: name.Name, Bytes: file.Size})
	return file, content, err
}

// File returns a file with its checksums. It reads the whole of one that was not uploaded.
func (c *Cloud) File(ctx context.Context, name FileName, conditions Conditions) (File, error) {
	file, content, err := c.OpenFile(ctx, name, conditions)
	if err != nil {
		return file, err
	}
	defer content.Close()
	if file.Fields["crc32c"] != nil {
		return file, nil
	}
	sums := newSummer()
	defer context.AfterFunc(ctx, func() { _ = content.Close() })() // That ends the copy.
	_, err = io.Copy(sums, content)
	Merge(file.Fields, sums.checksums().fields())
	return file, err
}
