package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/registry"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// A folder of largeFolder entries or more stays sorted in memory for keepSorted, of wall time.
	largeFolder = 1000
	keepSorted  = 30 * time.Second
)

// folders sorts the entries of folders. It remembers the large ones for as long as they do not
// change, so that a listing does not read a whole folder again for each page.
type folders struct {
	sorted registry.Map[string, *sortedFolder]
}

type sortedFolder struct {
	info fs.FileInfo
	keys []string
}

// entryKey returns what an entry is sorted by, or "" to leave it out.
type entryKey func(fs.DirEntry) (string, error)

// list returns the keys of a folder's entries in order. They must not be changed.
// location is the folder's full path.
func (f *folders) list(ctx context.Context, folder *os.Root, location string, keyOf entryKey) ([]string, error) {
	began := time.Now()
	info, err := folder.Stat(".")
	if err != nil {
		return nil, err
	}
	if known := f.sorted.Get(location); known != nil && os.SameFile(known.info, info) && known.info.ModTime().Equal(info.ModTime()) {
		return known.keys, nil
	}
	keys, err := readKeys(ctx, location, info, keyOf)
	slices.Sort(keys)
	if err == nil && len(keys) >= largeFolder && began.Sub(info.ModTime()) > timeStep(info) {
		if f.sorted.Get(location) == nil {
			time.AfterFunc(keepSorted, func() { f.sorted.Delete(location) })
		}
		f.sorted.Put(location, &sortedFolder{info, keys})
	}
	return keys, err
}

// timeStep returns how long after one change a folder may change again and keep its time.
func timeStep(info fs.FileInfo) time.Duration {
	if info.ModTime().Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// readKeys opens a folder by its path, because an os.Root makes a system call for each entry.
// A folder that has gone, or is no longer the expected one, has no entries.
func readKeys(ctx context.Context, location string, expected fs.FileInfo, keyOf entryKey) (keys []string, _ error) {
	open, err := os.Open(location)
	if err != nil {
		return nil, unlessGone(err)
	}
	defer func() { _ = open.Close() }()
	if info, err := open.Stat(); err != nil || !os.SameFile(info, expected) {
		return nil, err
	}
	for ctx.Err() == nil {
		entries, err := open.ReadDir(largeFolder)
		if errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, unlessGone(err)
		}
		for _, entry := range entries {
			if key, err := keyOf(entry); err != nil {
				return nil, err
			} else if key != "" {
				keys = append(keys, key)
			}
		}
	}
	return nil, spec.EndedEarly(ctx)
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
