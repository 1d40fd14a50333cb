package cloud

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// UnknownSize stands for a size that a client has not given.
const UnknownSize = -1

// uploadBufferBytes is all that one request keeps of its content in memory.
const uploadBufferBytes = 128 << 10

// UploadRequest is what a client says before it sends content.
type UploadRequest struct {
	Name       FileName
	Conditions Conditions
	// Fields is the object's JSON. Its checksums, if any, are verified.
	Fields Object
	// Size may be UnknownSize.
	Size int64
}

// Upload is a file on its way in. It is safe for concurrent use: a chunk may be sent again while
// its first request still hangs.
type Upload struct {
	cloud    *Cloud
	change   fileChange
	settings Object
	promised Checksums

	// mu is never held while a client is read from.
	mu              sync.Mutex
	sums            summer
	received, total int64
	// One of these is set once the upload has ended.
	result  File
	failure error
	// ended can be read without mu, which Finish holds for as long as the disk takes.
	ended atomic.Bool
}

// BeginUpload checks the conditions now, and Finish checks them again. Finish or Cancel must end the upload.
func (c *Cloud) BeginUpload(ctx context.Context, request UploadRequest) (*Upload, error) {
	given := Merge(Object{}, request.Fields)
	if err := cmp.Or(tidySettings(given), checkFileName(request.Name.Name)); err != nil {
		return nil, err
	}
	promised := Checksums{MD5: Text(given, "md5Hash"), CRC32C: Text(given, "crc32c")}
	for _, key := range outputFields {
		delete(given, key)
	}
	unlock, err := c.lockFile(ctx, request.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	content, err := c.Buckets.BeginUpload(ctx, request.Name.Bucket)
	if err != nil {
		return nil, err
	}
	u := &Upload{cloud: c, settings: given, promised: promised, sums: newSummer(), total: request.Size}
	u.change = fileChange{name: request.Name, conditions: request.Conditions, content: content, next: u.replace}
	if _, err := c.admitChange(ctx, u.change); err != nil {
		content.Discard()
		return nil, err
	}
	return u, nil
}

// replace takes the generation from wall time, which a reset does not turn back.
func (u *Upload) replace(old File) (File, error) {
	name := u.change.name
	generation := max(time.Now().UnixMicro(), old.Generation()+1)
	class := cmp.Or(Text(u.cloud.settingsOf(name.Bucket).Fields, "storageClass"), "STANDARD")
	settings := Merge(Object{"storageClass": class}, u.settings)
	Merge(settings, u.sums.checksums().fields())
	return newFile(name, u.received, generation, u.cloud.nowAt(name.Bucket), settings), nil
}

// Progress is how far an upload has come.
type Progress struct {
	// Total may be UnknownSize.
	Received, Total int64
	// File is set once the upload has finished.
	File File
}

// Progress fails if the upload did, or was cancelled.
func (u *Upload) Progress() (Progress, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return Progress{Received: u.received, Total: u.total, File: u.result}, u.failure
}

// SetTotal notes the size of the whole file.
func (u *Upload) SetTotal(total int64) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.total != UnknownSize && u.total != total {
		return spec.Errorf(spec.InvalidArgument, "the upload's size is now given as %d bytes, and was %d before", total, u.total)
	}
	if total < u.received {
		return spec.Errorf(spec.InvalidArgument, "the upload's size is given as %d bytes, but %d have arrived", total, u.received)
	}
	u.total = total
	return nil
}

// Receive stores content that starts at an offset, and returns where it ended. It skips the bytes that it
// has already, and keeps those that came before a failure.
func (u *Upload) Receive(offset int64, content io.Reader) (end int64, err error) {
	to := &uploadWriter{upload: u, offset: offset}
	if _, err := to.Write(nil); err != nil {
		return offset, err
	}
	buffered := bufio.NewWriterSize(to, uploadBufferBytes)
	_, err = buffered.ReadFrom(content)
	err = cmp.Or(err, buffered.Flush())
	if _, explained := errors.AsType[*spec.Error](err); err != nil && !explained {
		err = spec.Errorf(spec.InvalidArgument, "the content did not arrive whole: %v", err)
	}
	return to.offset, err
}

type uploadWriter struct {
	upload *Upload
	offset int64
}

func (w *uploadWriter) Write(data []byte) (int, error) {
	if err := w.upload.write(data, w.offset); err != nil {
		return 0, err
	}
	w.offset += int64(len(data))
	return len(data), nil
}

func (u *Upload) write(data []byte, offset int64) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	end := offset + int64(len(data))
	switch {
	case u.failure != nil:
		return u.failure
	case offset > u.received:
		return spec.Errorf(spec.InvalidArgument, "the chunk starts at byte %d, but only %d have arrived; send from there", offset, u.received)
	case u.total != UnknownSize && end > u.total:
		return spec.Errorf(spec.InvalidArgument, "the content goes on after the %d bytes that were given as its size", u.total)
	case end <= u.received:
		return nil
	}
	fresh := data[u.received-offset:]
	if err := u.change.content.Put(fresh, u.received); err != nil {
		return err
	}
	_, _ = u.sums.Write(fresh) // A hash does not fail.
	u.received = end
	return nil
}

// Finish makes what has arrived the file, if it has the checksums that were given here and at the start.
// A repeat gets the same result.
func (u *Upload) Finish(ctx context.Context, promised Checksums) (File, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended.Swap(true) {
		return u.result, u.failure
	}
	u.total = u.received
	file, err := u.commit(context.WithoutCancel(ctx), promised)
	u.change.content.Discard()
	if err == nil {
		u.result = file
	}
	u.failure = err
	return u.result, u.failure
}

func (u *Upload) commit(ctx context.Context, promised Checksums) (File, error) {
	actual := u.sums.checksums()
	if err := cmp.Or(u.promised.verify(actual), promised.verify(actual)); err != nil {
		return File{}, err
	}
	if err := u.change.content.Seal(u.received); err != nil {
		return File{}, err
	}
	return u.cloud.changeFile(ctx, u.change)
}

// Cancel drops an upload that has not ended.
func (u *Upload) Cancel() { u.abandon(spec.Errorf(spec.Canceled, "the upload was cancelled")) }

func (u *Upload) abandon(cause error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.ended.Swap(true) {
		u.failure = cause
		u.change.content.Discard()
	}
}
