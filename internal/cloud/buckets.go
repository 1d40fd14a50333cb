package cloud

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/archive"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxBucketReceipts is far more creates than can be under retry at once.
const maxBucketReceipts = 256

// bucketReceipts remembers which idempotency keys made the latest buckets, since
// the broker's receipts do not cover them. It does not outlive the process.
type bucketReceipts struct {
	// mu is held across a create, so that a retry waits for the first try.
	mu     sync.Mutex
	latest []bucketReceipt
}

type bucketReceipt struct{ bucket, key string }

// CreateBucket creates a bucket with no settings. A repeat with the same idempotency key gets
// the first call's result.
func (c *Cloud) CreateBucket(ctx context.Context, name string) (bucket.Info, error) {
	idempotencyKey := c.broker.Caller().IdempotencyKey
	if err := spec.CheckBucketName("name", name); err != nil {
		return bucket.Info{}, err
	}
	c.receipts.mu.Lock()
	defer c.receipts.mu.Unlock()
	receipt := bucketReceipt{bucket: name, key: idempotencyKey}
	info, err := c.Buckets.Create(ctx, name)
	switch {
	case spec.HasCode(err, spec.AlreadyExists) && idempotencyKey != "" && slices.Contains(c.receipts.latest, receipt):
		info, err = c.Buckets.Stat(ctx, name)
	case err == nil:
		// The receipt of an earlier bucket of this name must not claim this one.
		others := slices.DeleteFunc(c.receipts.latest, func(other bucketReceipt) bool { return other.bucket == name })
		c.receipts.latest = append(others[max(0, len(others)+1-maxBucketReceipts):], receipt)
	}
	return info, err
}

// DeleteBucket deletes a bucket with its settings and notifications. Without force, one that holds files is refused.
func (c *Cloud) DeleteBucket(ctx context.Context, name string, force bool) error {
	if err := c.deleteFolder(ctx, name, force); err != nil {
		return err
	}
	if c.load(spec.BucketPath(name)).Fields == nil && len(c.Notifications(name)) == 0 {
		return nil
	}
	return c.remove(ctx, c.settingsOf(name))
}

// deleteFolder deletes a bucket's files, and the uploads to it that are under way.
func (c *Cloud) deleteFolder(ctx context.Context, name string, force bool) error {
	c.savingFiles.RLock()
	err := c.Buckets.Delete(ctx, name, force)
	c.savingFiles.RUnlock()
	if err == nil {
		c.sessions.drop(func(s session) bool { return s.upload.change.name.Bucket == name })
	}
	return err
}

// WithBucket runs a call that needs a bucket. It creates the bucket if there is none, and
// deletes it again if the call then fails.
func (c *Cloud) WithBucket(ctx context.Context, name string, call func() error) error {
	unlock := c.providing.Lock(ctx, name)
	if unlock == nil {
		return spec.EndedEarly(ctx)
	}
	defer unlock()
	created, err := c.createIfMissing(ctx, name)
	if err != nil {
		return err
	}
	err = call()
	if err != nil && created {
		// It stays if something has put a file in it meanwhile.
		_ = c.Buckets.Delete(context.WithoutCancel(ctx), name, false)
	}
	return err
}

func (c *Cloud) createIfMissing(ctx context.Context, name string) (created bool, err error) {
	if _, err := c.Buckets.Stat(ctx, name); !spec.HasCode(err, spec.NotFound) {
		return false, err
	}
	_, err = c.Buckets.Create(ctx, name)
	if spec.HasCode(err, spec.AlreadyExists) {
		return false, nil
	}
	return err == nil, err
}

// linkFile saves a file that may be deleted or replaced, but never changes.
func linkFile(_ context.Context, list *archive.Listing, name string) error { return list.Link(name) }

// objectsPart is cleared with the buckets.
func (c *Cloud) objectsPart() broker.Part {
	return broker.Part{Folder: bucket.ObjectsFolder, Save: linkFile, Pause: c.pauseFiles}
}

func (c *Cloud) bucketsPart() broker.Part {
	part := broker.Part{Folder: bucket.Folder, Save: linkFile}
	if c.RemoteBuckets {
		part.Omitted = "the buckets, which are on the S3 server"
	} else {
		part.Clear = c.deleteBuckets
	}
	return part
}

func (c *Cloud) deleteBuckets(ctx context.Context) error {
	buckets, err := c.Buckets.List(ctx)
	for _, each := range buckets {
		err = errors.Join(err, c.Buckets.Delete(ctx, each.Name, true))
	}
	c.sessions.drop(func(session) bool { return true })
	return err
}
