package bucket

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// maxPathBytes leaves the data folder's own path room within the 1,024 bytes of macOS.
const maxPathBytes = 512

func describe(file string, info fs.FileInfo) File {
	return File{Name: file, Bytes: info.Size(), Modified: info.ModTime().UTC()}
}

// locate returns a file and its path in the data folder.
func locate(data, bucket *os.Root, name, file string) (File, string, error) {
	info, err := bucket.Stat(file)
	if err == nil && info.Mode().IsRegular() && fs.ValidPath(file) && !meetsOtherSpelling(data, bucket, file) {
		return describe(file, info), path.Join(Folder, name, file), nil
	}
	byKey := path.Join(contentFolder(name), keyOf(file))
	if info, err := data.Lstat(byKey); err == nil {
		return describe(file, info), byKey, nil
	}
	return File{}, "", missingFile(name, file)
}

// choosePath returns where in the data folder an upload goes.
func choosePath(data, bucket *os.Root, name, file string) string {
	if _, at, err := locate(data, bucket, name, file); err == nil {
		return at
	}
	if canBePath(file) && isFree(bucket, file) && !meetsOtherSpelling(data, bucket, file) {
		return path.Join(Folder, name, file)
	}
	return path.Join(contentFolder(name), keyOf(file))
}

func canBePath(file string) bool {
	return len(file) <= maxPathBytes && checkPath(file, runtime.GOOS) == nil && !strings.ContainsFunc(file, unicode.IsControl)
}

// isFree reports whether nothing is at a path, and nothing but folders on the way to it.
func isFree(bucket *os.Root, file string) bool {
	at := "."
	for segment := range strings.SplitSeq(file, "/") {
		at = path.Join(at, segment)
		info, err := bucket.Lstat(at)
		if err != nil || !info.IsDir() {
			return errors.Is(err, fs.ErrNotExist)
		}
	}
	return false
}

// meetsOtherSpelling reports whether a file system that ignores case takes a part of a path for another name.
func meetsOtherSpelling(data, bucket *os.Root, file string) bool {
	if _, err := data.Lstat(strings.ToUpper(Folder)); err != nil {
		return false
	}
	folder := "."
	for segment := range strings.SplitSeq(file, "/") {
		if _, err := bucket.Lstat(path.Join(folder, segment)); err != nil {
			return false
		}
		entries, _ := fs.ReadDir(bucket.FS(), folder) // A folder that cannot be read is of no use either.
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == segment }) {
			return true
		}
		folder = path.Join(folder, segment)
	}
	return false
}

// namesByKey returns, in order, the names of a bucket's files that are outside its folder.
func (l *Local) namesByKey(ctx context.Context, data *os.Root, name string) ([]string, error) {
	folder, err := data.OpenRoot(contentFolder(name))
	if err != nil {
		return nil, unlessGone(err)
	}
	defer func() { _ = folder.Close() }()
	location := filepath.Join(l.dataDir, contentFolder(name))
	whole := true
	names, err := l.folders.list(ctx, folder, location, func(entry fs.DirEntry) (string, error) {
		found, err := readRecord(data, recordPath(name, entry.Name()))
		whole = whole && found.Name != ""
		return found.Name, err
	})
	if !whole {
		l.folders.sorted.Delete(location) // An upload's record follows its content, and leaves this folder's time as it is.
	}
	return names, err
}
