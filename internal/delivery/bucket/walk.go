package bucket

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// AfterAll sorts after every name that starts with what it is appended to: UTF-8 has no such byte.
const AfterAll = "\xff"

// Visitor gets a file's name, and a function that describes the file as StatFile does. It returns
// the name after which the walk goes on: the file's own, a later one, or AfterAll to end it.
type Visitor func(name string, stat func() (File, error)) (after string, err error)

// Walk implements Store.
func (l *Local) Walk(ctx context.Context, name, after string, visit Visitor) error {
	return l.walk(ctx, name, after, true, visit)
}

// Files implements Store.
func (l *Local) Files(ctx context.Context, name, after string, limit int) ([]File, error) {
	files := []File{}
	err := l.walk(ctx, name, after, false, func(file string, stat func() (File, error)) (string, error) {
		if len(files) >= limit {
			return AfterAll, nil
		}
		if found, err := stat(); err == nil { // Or else it has gone.
			files = append(files, found)
		}
		return file, nil
	})
	return files, err
}

// walker merges the regular files in a bucket's folder with those that are kept by key.
type walker struct {
	ctx          context.Context
	store        *Local
	data         *os.Root
	bucket       string
	withMetadata bool
	visit        Visitor

	after string
	// byKey has the names that are yet to come, in order.
	byKey []string
}

func (l *Local) walk(ctx context.Context, name, after string, withMetadata bool, visit Visitor) error {
	return l.inBucket(name, func(data, bucket *os.Root) (err error) {
		w := walker{ctx: ctx, store: l, data: data, bucket: name, withMetadata: withMetadata, visit: visit, after: after}
		if w.byKey, err = l.namesByKey(ctx, data, name); err != nil {
			return err
		}
		if err := w.walkFolder(bucket, ""); err != nil {
			return err
		}
		return w.walkByKey(AfterAll)
	})
}

// walkFolder goes through the folder of the names that have a prefix.
func (w *walker) walkFolder(folder *os.Root, prefix string) error {
	keys, err := w.store.folders.list(w.ctx, folder, filepath.Join(w.store.info(w.bucket).Location, prefix), keyOfEntry)
	for err == nil && w.after < prefix+AfterAll {
		if rest, within := strings.CutPrefix(w.after, prefix); within {
			keys = keys[sort.Search(len(keys), func(i int) bool { return reachesPast(keys[i], rest) }):]
		}
		if len(keys) == 0 {
			break
		}
		err = w.walkEntry(folder, prefix, keys[0])
		keys = keys[1:]
	}
	return err
}

// keyOfEntry ends a folder's name with a slash, so that entries sort as the paths in them do.
func keyOfEntry(entry fs.DirEntry) (string, error) {
	switch {
	case entry.IsDir():
		return entry.Name() + "/", nil
	case entry.Type().IsRegular():
		return entry.Name(), nil
	}
	return "", nil
}

// reachesPast reports whether an entry is, or may hold, a name that sorts after another.
func reachesPast(key, after string) bool {
	return key > after || (strings.HasSuffix(key, "/") && key+AfterAll > after)
}

func (w *walker) walkEntry(folder *os.Root, prefix, key string) error {
	inner, isFolder := strings.CutSuffix(key, "/")
	if !isFolder {
		if err := w.walkByKey(prefix + key); err != nil {
			return err
		}
		return w.visitFile(prefix+key, folder, key)
	}
	opened, err := folder.OpenRoot(inner)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	return w.walkFolder(opened, prefix+key)
}

// walkByKey visits the files that are kept by key and sort before a name.
func (w *walker) walkByKey(before string) error {
	for len(w.byKey) > 0 && w.byKey[0] < before {
		file := w.byKey[0]
		w.byKey = w.byKey[1:]
		if file <= w.after {
			continue
		}
		if err := w.visitFile(file, w.data, path.Join(contentFolder(w.bucket), keyOf(file))); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) visitFile(file string, folder *os.Root, at string) (err error) {
	if err := spec.EndedEarly(w.ctx); err != nil || file <= w.after {
		return err
	}
	w.after, err = w.visit(file, func() (File, error) {
		info, err := folder.Lstat(at)
		if err != nil || !info.Mode().IsRegular() {
			return File{}, missingFile(w.bucket, file)
		}
		if !w.withMetadata {
			return describe(file, info), nil
		}
		return withMetadata(w.data, w.bucket, describe(file, info))
	})
	return err
}

// Walk implements Store.
func (s *S3) Walk(ctx context.Context, name, after string, visit Visitor) error {
	const pageSize = 1000
	var listed string
	for after != AfterAll {
		// A server takes only UTF-8.
		files, err := s.Files(ctx, name, max(listed, strings.ToValidUTF8(after, string(utf8.MaxRune))), pageSize)
		for _, file := range files {
			listed = file.Name
			if err == nil && file.Name > after {
				after, err = visit(file.Name, func() (File, error) { return file, nil })
			}
		}
		if err != nil || len(files) < pageSize {
			return err
		}
	}
	return nil
}
