package table

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// DeleteAll deletes every dataset. Other files in the folder are the user's, and stay.
func (s *Sink) DeleteAll(context.Context) error {
	return s.deleteDatasets(func(string) bool { return true })
}

// DeleteProject deletes a project's datasets.
func (s *Sink) DeleteProject(project string) error {
	return s.deleteDatasets(inProject(project))
}

// inProject matches the names of a project's datasets and of their files.
func inProject(project string) func(name string) bool {
	return func(name string) bool {
		owner, _, _ := strings.Cut(name, ".")
		return owner == project
	}
}

func (s *Sink) deleteDatasets(chosen func(file string) bool) error {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(strings.TrimSuffix(entry.Name(), logSuffix), indexSuffix)
		if !chosen(name) || !strings.HasSuffix(name, fileSuffix) {
			continue
		}
		if failed := os.Remove(filepath.Join(s.folder, entry.Name())); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
