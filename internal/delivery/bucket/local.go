package bucket

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// Folder, in the data folder, holds a folder for each bucket.
	Folder = "buckets"
	// Exports are for other programs to read, such as a container's host. It is
	// the data folder's mode that keeps them private.
	folderMode, fileMode = 0o755, 0o644
)

// Local keeps each bucket in the folder buckets/NAME of the data folder. A
// symbolic link is never a bucket, and never leads out of one.
type Local struct {
	dataDir string
	noSync  bool
	staging staging
	folders folders
	// placing is held while a bucket is created or deleted, or a file in one is placed or removed.
	placing sync.Mutex
}

var _ Store = (*Local)(nil)

// NewLocal touches no file. With noSync, nothing waits for the disk.
func NewLocal(dataDir string, noSync bool) *Local {
	return &Local{dataDir: dataDir, noSync: noSync, staging: staging{dataDir: dataDir}}
}

// inData runs work on the data folder and explains its failure.
func (l *Local) inData(name string, work func(data *os.Root) error) error {
	if err := spec.CheckBucketName("name", name); err != nil {
		return err
	}
	data, err := os.OpenRoot(l.dataDir)
	if err != nil {
		return diskError(name, err)
	}
	return diskError(name, cmp.Or(work(data), data.Close()))
}

// inBucket is inData for a bucket that must exist.
func (l *Local) inBucket(name string, work func(data, bucket *os.Root) error) error {
	return l.inData(name, func(data *os.Root) error {
		folder := path.Join(Folder, name)
		info, err := data.Lstat(folder)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
			return missing(name)
		}
		bucket, err := data.OpenRoot(folder)
		if err != nil {
			return err
		}
		return cmp.Or(work(data, bucket), bucket.Close())
	})
}

func diskError(name string, err error) error {
	if _, explained := errors.AsType[*spec.Error](err); explained || err == nil {
		return err
	}
	_, isSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return spec.Errorf(spec.PermissionDenied, "bucket %s: %v", name, err)
	case errors.Is(err, syscall.EXDEV):
		return spec.Errorf(spec.FailedPrecondition,
			"bucket %s is on another file system than the rest of the data folder; mount the data folder as a whole", name)
	case !isSystem, errors.Is(err, fs.ErrExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		// What the bucket holds is in the way, such as a link that leads out of it.
		return spec.Errorf(spec.FailedPrecondition, "bucket %s: %v", name, err)
	}
	return spec.Errorf(spec.Unavailable, "bucket %s: %v", name, err)
}

func (l *Local) info(name string) Info {
	return Info{Name: name, Location: filepath.Join(l.dataDir, Folder, name)}
}

// syncFolders makes a folder's entries durable, and those of each folder above
// it, up to the root. Windows has no such call and needs none.
func (l *Local) syncFolders(root *os.Root, folder string) error {
	if l.noSync || runtime.GOOS == "windows" {
		return nil
	}
	for {
		open, err := root.Open(folder)
		if err != nil {
			return err
		}
		if err := cmp.Or(open.Sync(), open.Close()); err != nil || folder == "." {
			return err
		}
		folder = path.Dir(folder)
	}
}

// Create implements Store.
func (l *Local) Create(_ context.Context, name string) (Info, error) {
	l.placing.Lock()
	defer l.placing.Unlock()
	return l.info(name), l.inData(name, func(data *os.Root) error {
		if err := data.MkdirAll(Folder, folderMode); err != nil {
			return err
		}
		folder := path.Join(Folder, name)
		if _, err := data.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			// A bucket whose folder was removed by hand has left its records.
			if err := data.RemoveAll(path.Join(ObjectsFolder, name)); err != nil {
				return err
			}
		}
		err := data.Mkdir(folder, folderMode)
		if !errors.Is(err, fs.ErrExist) {
			return cmp.Or(err, l.syncFolders(data, Folder))
		}
		if info, err := data.Lstat(folder); err == nil && !info.IsDir() {
			return spec.Errorf(spec.FailedPrecondition,
				"bucket %s cannot be created: %s is a file or a symbolic link; remove it", name, l.info(name).Location)
		}
		return duplicate(name)
	})
}

// Stat implements Store.
func (l *Local) Stat(_ context.Context, name string) (Info, error) {
	return l.info(name), l.inBucket(name, func(_, _ *os.Root) error { return nil })
}

// List implements Store. It skips entries that cannot be buckets.
func (l *Local) List(context.Context) ([]Info, error) {
	var entries []fs.DirEntry
	data, err := os.OpenRoot(l.dataDir)
	if err == nil {
		entries, err = fs.ReadDir(data.FS(), Folder)
		err = cmp.Or(err, data.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, spec.Errorf(spec.Unavailable, "the buckets cannot be listed: %v", err)
	}
	buckets := []Info{}
	for _, entry := range entries {
		if entry.IsDir() && spec.CheckBucketName("name", entry.Name()) == nil {
			buckets = append(buckets, l.info(entry.Name()))
		}
	}
	return buckets, nil
}

// Delete implements Store. Empty folders do not count as files.
func (l *Local) Delete(ctx context.Context, name string, force bool) error {
	l.placing.Lock()
	defer l.placing.Unlock()
	err := l.inBucket(name, func(data, bucket *os.Root) error {
		if force {
			return nil
		}
		return l.requireEmpty(ctx, data, bucket, name)
	})
	if err != nil {
		return err
	}
	return l.inData(name, func(data *os.Root) error {
		if err := data.RemoveAll(path.Join(ObjectsFolder, name)); err != nil {
			return err
		}
		return cmp.Or(data.RemoveAll(path.Join(Folder, name)), l.syncFolders(data, Folder))
	})
}

func (l *Local) requireEmpty(ctx context.Context, data, bucket *os.Root, name string) error {
	refuse := func(file string) error {
		return spec.Errorf(spec.FailedPrecondition,
			"bucket %s holds files, such as %.300q; remove them, or delete it with force (force_destroy = true in Terraform)", name, file)
	}
	others, err := l.namesByKey(ctx, data, name)
	if len(others) > 0 {
		return refuse(others[0])
	}
	return cmp.Or(err, fs.WalkDir(bucket.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return unlessGone(err)
		}
		return refuse(file)
	}))
}

// Open implements Store.
func (l *Local) Open(_ context.Context, name, file string) (reader io.ReadCloser, err error) {
	err = l.inBucket(name, func(data, bucket *os.Root) error {
		_, at, err := locate(data, bucket, name, file)
		if err != nil {
			return err
		}
		open, err := data.Open(at)
		if err == nil {
			reader = open
		}
		return err
	})
	return reader, err
}
