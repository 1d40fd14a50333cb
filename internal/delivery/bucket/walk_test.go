package bucket_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket/buckettest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func TestALargeFolderIsListedAsItIsNow(t *testing.T) {
	store, dir := withBucket(t)
	folder := filepath.Join(dir, bucket.Folder, "files")
	for n := range 1200 {
		buckettest.Expect(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("f%04d", n)), nil, 0o600), 0)
	}
	expect := func(want ...string) {
		t.Helper()
		if got := buckettest.Names(t, store, "files", "f1197", 10); !slices.Equal(got, want) {
			t.Errorf("the last files are %q, want %q", got, want)
		}
	}
	setTime := func(at time.Time) { buckettest.Expect(t, os.Chtimes(folder, at, at), 0) }
	setTime(time.Now().Add(-time.Hour))
	expect("f1198", "f1199")
	buckettest.Expect(t, os.Rename(filepath.Join(folder, "f1198"), filepath.Join(folder, "g")), 0)
	// A change may keep the time of a folder that has only just changed.
	recent := time.Now().Add(time.Hour)
	setTime(recent)
	expect("f1199", "g")
	buckettest.Expect(t, os.WriteFile(filepath.Join(folder, "h"), nil, 0o600), 0)
	setTime(recent)
	expect("f1199", "g", "h")
}

func TestAWalkEndsWithItsContext(t *testing.T) {
	store, _ := withBucket(t)
	for _, file := range []string{"a", "b", "c/d"} {
		buckettest.Expect(t, buckettest.Put(t, store, "files", file, ""), 0)
	}
	ctx, cancel := context.WithCancel(t.Context())
	visits := 0
	buckettest.Expect(t, store.Walk(ctx, "files", "", func(name string, _ func() (bucket.File, error)) (string, error) {
		visits++
		cancel()
		return name, nil
	}), spec.Canceled)
	if visits != 1 {
		t.Errorf("%d files were visited, want 1", visits)
	}
}
