package cloud

import (
	"context"
	"encoding/json"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// fileChange is an upload, an overwrite, a change of metadata or a delete.
type fileChange struct {
	name       FileName
	conditions Conditions
	// content is set for an upload, which alone needs no earlier file.
	content *bucket.Upload
	// next returns what the file becomes. It is nil for a delete.
	next func(old File) (File, error)
}

// changeFile is the one place where a client's change to a file takes effect. It returns once that
// and its notifications are durable.
func (c *Cloud) changeFile(ctx context.Context, change fileChange) (File, error) {
	c.savingFiles.RLock()
	defer c.savingFiles.RUnlock()
	unlock, err := c.lockFile(ctx, change.name)
	if err != nil {
		return File{}, err
	}
	defer unlock()
	old, err := c.admitChange(ctx, change)
	if err != nil {
		return File{}, err
	}
	file, err := c.applyChange(ctx, change, old)
	if err != nil {
		return File{}, err
	}
	// The file has changed, so a client that leaves now must not stop its notifications.
	return file, c.announce(context.WithoutCancel(ctx), change.name, old, file)
}

// applyChange returns what the file has become. It needs the file's lock.
func (c *Cloud) applyChange(ctx context.Context, change fileChange, old File) (File, error) {
	if change.next == nil {
		return File{}, c.Buckets.DeleteFile(ctx, change.name.Bucket, change.name.Name)
	}
	file, err := change.next(old)
	if err != nil {
		return File{}, err
	}
	metadata, err := json.Marshal(file.Fields)
	if err != nil {
		return File{}, err
	}
	if change.content == nil {
		return file, c.Buckets.SetMetadata(ctx, change.name.Bucket, change.name.Name, metadata)
	}
	return file, change.content.Commit(change.name.Name, metadata)
}

// admitChange returns the file as it is, if the change's conditions hold. It needs the file's lock.
func (c *Cloud) admitChange(ctx context.Context, change fileChange) (File, error) {
	old, err := c.findFile(ctx, change.name)
	isFirst := change.content != nil && spec.HasCode(err, spec.NotFound)
	if err != nil && !isFirst {
		return old, err
	}
	return old, change.conditions.check(change.name, old)
}

// UpdateFile changes a file's metadata.
func (c *Cloud) UpdateFile(ctx context.Context, name FileName, conditions Conditions, update Update) (File, error) {
	return c.changeFile(ctx, fileChange{name: name, conditions: conditions, next: func(old File) (File, error) {
		file := old
		file.Fields = update.applyTo(old.Fields, fixedFileFields...)
		file.Fields["updated"] = c.nowAt(name.Bucket)
		file.setVersion(old.Generation(), old.Metageneration()+1)
		return file, tidySettings(file.Fields)
	}})
}

// DeleteFile deletes a file with its metadata.
func (c *Cloud) DeleteFile(ctx context.Context, name FileName, conditions Conditions) error {
	_, err := c.changeFile(ctx, fileChange{name: name, conditions: conditions})
	return err
}

// pauseFiles holds back changes, so that a save gets each file with its own metadata.
func (c *Cloud) pauseFiles() (resume func()) {
	c.savingFiles.Lock()
	return c.savingFiles.Unlock
}
