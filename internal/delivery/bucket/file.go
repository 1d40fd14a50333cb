package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/minio/minio-go/v7"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// StatFile implements Store.
func (l *Local) StatFile(_ context.Context, name, file string) (found File, err error) {
	err = l.inBucket(name, func(data, bucket *os.Root) (err error) {
		if found, _, err = locate(data, bucket, name, file); err != nil {
			return err
		}
		found, err = withMetadata(data, name, found)
		return err
	})
	return found, err
}

func withMetadata(data *os.Root, name string, file File) (File, error) {
	stored, err := readRecord(data, recordPath(name, keyOf(file.Name)))
	file.Metadata = stored.Metadata
	file.Edited = stored.Metadata != nil && !stored.describes(file)
	return file, diskError(name, err)
}

// DeleteFile implements Store. It also removes the folders that it leaves empty.
func (l *Local) DeleteFile(_ context.Context, name, file string) error {
	l.placing.Lock()
	defer l.placing.Unlock()
	return l.inBucket(name, func(data, bucket *os.Root) error {
		_, at, err := locate(data, bucket, name, file)
		if err != nil {
			return err
		}
		if err := data.Remove(at); err != nil {
			return err
		}
		if err := l.syncFolders(data, path.Dir(at)); err != nil {
			return err
		}
		if at == path.Join(Folder, name, file) {
			removeEmptyFolders(bucket, path.Dir(file))
		}
		// A record without its file means nothing, so its removal need not be durable.
		if err := data.Remove(recordPath(name, keyOf(file))); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func removeEmptyFolders(bucket *os.Root, folder string) {
	for ; folder != "."; folder = path.Dir(folder) {
		if info, err := bucket.Lstat(folder); err != nil || !info.IsDir() {
			return
		}
		if err := bucket.Remove(folder); err != nil {
			return
		}
	}
}

// StatFile implements Store.
func (s *S3) StatFile(ctx context.Context, name, file string) (File, error) {
	if _, err := s.Stat(ctx, name); err != nil {
		return File{}, err
	}
	if checkKey(file) != nil {
		return File{}, missingFile(name, file)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	object, err := s.client.StatObject(ctx, name, file, minio.StatObjectOptions{})
	return File{Name: file, Bytes: object.Size, Modified: object.LastModified.UTC()}, s.explain(name, file, err)
}

// DeleteFile refuses: nothing is ever deleted on an S3 server.
func (s *S3) DeleteFile(_ context.Context, name, file string) error {
	return spec.Errorf(spec.FailedPrecondition,
		"the emulator deletes nothing on an S3 server; remove %.300q from %s with the server's own tools",
		file, s.info(name).Location)
}

// BeginUpload refuses: an upload may replace a file, and nothing is ever lost on an S3 server.
func (s *S3) BeginUpload(_ context.Context, name string) (*Upload, error) {
	return nil, spec.Errorf(spec.FailedPrecondition,
		"the emulator takes no uploads with --s3-endpoint; start it without that flag, or write to %s with the server's own tools",
		s.info(name).Location)
}

// SetMetadata refuses, like BeginUpload.
func (s *S3) SetMetadata(context.Context, string, string, json.RawMessage) error {
	return spec.Errorf(spec.FailedPrecondition, "the emulator changes no metadata with --s3-endpoint; start it without that flag")
}
