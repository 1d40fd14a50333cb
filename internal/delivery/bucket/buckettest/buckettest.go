// Package buckettest holds the checks that every bucket.Store must pass.
package buckettest

import (
	"cmp"
	"io"
	"slices"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Put writes a whole file.
func Put(t *testing.T, store bucket.Store, name, file, content string) error {
	t.Helper()
	draft, err := store.Begin(t.Context(), name)
	if err != nil {
		return err
	}
	_, err = io.WriteString(draft, content)
	Expect(t, err, 0)
	return draft.Commit(t.Context(), file)
}

// Read returns a whole file.
func Read(t *testing.T, store bucket.Store, name, file string) string {
	t.Helper()
	reader, err := store.Open(t.Context(), name, file)
	Expect(t, err, 0)
	content, err := io.ReadAll(reader)
	Expect(t, cmp.Or(err, reader.Close()), 0)
	return string(content)
}

// Names returns a page of a bucket's file names.
func Names(t *testing.T, store bucket.Store, name, after string, limit int) (names []string) {
	t.Helper()
	files, err := store.Files(t.Context(), name, after, limit)
	Expect(t, err, 0)
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

// Expect ends the test unless err has the code, or is nil for the code zero.
func Expect(t *testing.T, err error, code spec.Code) {
	t.Helper()
	if (err != nil || code != 0) && !spec.HasCode(err, code) {
		t.Fatalf("got the error %v; want the code %d", err, code)
	}
}

// Run checks a store that has no buckets. It leaves the bucket files, which holds
// some.
func Run(t *testing.T, store bucket.Store) {
	ctx := t.Context()
	_, err := store.Stat(ctx, "files")
	Expect(t, err, spec.NotFound)
	if resource := spec.AsError(err).Resource; resource != "buckets/files" {
		t.Errorf("the missing resource is %q", resource)
	}
	Expect(t, Put(t, store, "files", "a", "one"), spec.NotFound)
	Expect(t, store.Delete(ctx, "files", true), spec.NotFound)
	_, err = store.Create(ctx, "../keys")
	Expect(t, err, spec.InvalidArgument)

	second, err := store.Create(ctx, "files")
	Expect(t, err, 0)
	first, err := store.Create(ctx, "empty")
	Expect(t, err, 0)
	if listed, err := store.List(ctx); err != nil || !slices.Equal(listed, []bucket.Info{first, second}) {
		t.Errorf("the buckets are %v, %v", listed, err)
	}

	draft, err := store.Begin(ctx, "files")
	Expect(t, err, 0)
	_, err = io.WriteString(draft, "unfinished")
	Expect(t, err, 0)
	if names := Names(t, store, "files", "", 10); names != nil {
		t.Errorf("a draft shows as %q", names)
	}
	draft.Discard()

	sorted := []string{"a-1", "a/b/1", "a/b/2", "a/c", "a0", "주문 +%#"}
	for _, file := range slices.Backward(sorted) {
		Expect(t, Put(t, store, "files", file, "in "+file), 0)
	}
	for i, after := range append([]string{""}, sorted...) {
		if got, want := Names(t, store, "files", after, 2), sorted[i:min(i+2, len(sorted))]; !slices.Equal(got, want) {
			t.Errorf("after %q come %q; want %q", after, got, want)
		}
	}
	var walked []string
	Expect(t, store.Walk(ctx, "files", "a-1", func(name string, _ func() (bucket.File, error)) (string, error) {
		walked = append(walked, name)
		return map[string]string{"a/b/1": "a/b/" + bucket.AfterAll, "a/c": name, "a0": bucket.AfterAll}[name], nil
	}), 0)
	if want := []string{"a/b/1", "a/c", "a0"}; !slices.Equal(walked, want) {
		t.Errorf("a walk that skips visits %q; want %q", walked, want)
	}
	Expect(t, Put(t, store, "files", "a/c", "another"), spec.AlreadyExists)
	Expect(t, Put(t, store, "files", "../empty/a", "astray"), spec.InvalidArgument)
	for _, file := range sorted {
		if content := Read(t, store, "files", file); content != "in "+file {
			t.Errorf("%s holds %q", file, content)
		}
	}
	for _, file := range []string{"absent", "a", "", "../files/a0"} {
		_, err = store.Open(ctx, "files", file)
		Expect(t, err, spec.NotFound)
	}
}
