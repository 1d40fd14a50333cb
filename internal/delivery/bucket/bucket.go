// Package bucket provides the object storage that exports and uploads write to: folders
// under the data folder, or the buckets of an S3-compatible server.
package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Info describes a bucket.
type Info struct {
	Name string
	// Location is the bucket's folder or URL.
	Location string
}

// File describes a file in a bucket.
type File struct {
	// Name is the slash-separated path within the bucket.
	Name     string
	Bytes    int64
	Modified time.Time
	// Metadata is what was stored with the file, if anything. Files does not set it.
	Metadata json.RawMessage
	// Edited says that another program has written the file since then.
	Edited bool
}

// Store is a set of buckets, whose names are global. Its errors are *spec.Error;
// a NotFound or an AlreadyExists has the Resource "buckets/NAME".
type Store interface {
	Create(ctx context.Context, name string) (Info, error)
	Stat(ctx context.Context, name string) (Info, error)
	// List returns the buckets in the order of their names.
	List(ctx context.Context) ([]Info, error)
	// Delete refuses a bucket that holds files, unless force is set.
	Delete(ctx context.Context, name string, force bool) error
	// Files returns up to limit files whose names sort after the given one.
	Files(ctx context.Context, name, after string, limit int) ([]File, error)
	// Walk visits, by name, the files whose names sort after the given one.
	Walk(ctx context.Context, name, after string, visit Visitor) error
	StatFile(ctx context.Context, name, file string) (File, error)
	DeleteFile(ctx context.Context, name, file string) error
	// Open reads a file.
	Open(ctx context.Context, name, file string) (io.ReadCloser, error)
	// CheckFileName refuses a name that no file can have here. Its message is a
	// clause, which the caller puts after saying where the name came from.
	CheckFileName(file string) error
	// Begin starts a file in a bucket that exists.
	Begin(ctx context.Context, name string) (Draft, error)
	// BeginUpload starts a file that has metadata, and may replace another. The caller keeps
	// its Commit apart from other calls for the same file.
	BeginUpload(ctx context.Context, name string) (*Upload, error)
	// SetMetadata replaces that of a file that exists.
	SetMetadata(ctx context.Context, name, file string, metadata json.RawMessage) error
}

// Draft is a file that is being written, outside its bucket. Exactly one of
// Commit and Discard must end it.
type Draft interface {
	io.Writer
	// Commit makes the file appear whole, and returns once it is durable. It never
	// replaces another file and never creates the bucket.
	Commit(ctx context.Context, file string) error
	Discard()
}

func missing(name string) error {
	return &spec.Error{Code: spec.NotFound, Resource: "buckets/" + name, Message: fmt.Sprintf("bucket %s does not exist", name)}
}

func duplicate(name string) error {
	return &spec.Error{
		Code:     spec.AlreadyExists,
		Resource: "buckets/" + name,
		Message:  fmt.Sprintf("duplicate bucket: %s already exists", name),
	}
}

func missingFile(name, file string) error {
	return &spec.Error{
		Code:     spec.NotFound,
		Resource: "buckets/" + name + "/" + file,
		Message:  fmt.Sprintf("bucket %s has no file %.300q", name, file),
	}
}

func duplicateFile(name, file string) error {
	return &spec.Error{
		Code:     spec.AlreadyExists,
		Resource: "buckets/" + name + "/" + file,
		Message:  fmt.Sprintf("bucket %s already has a file %.300q", name, file),
	}
}
