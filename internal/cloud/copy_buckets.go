package cloud

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// copyBuckets gives the copy an empty bucket for each that the project declares, exports to or is notified by.
func (p *copying) copyBuckets(ctx context.Context) error {
	for _, document := range p.Originals {
		if rest, ofBucket := strings.CutPrefix(document.Name, spec.BucketPrefix); ofBucket {
			name, _, _ := strings.Cut(rest, "/")
			p.bucketFor(name)
		}
	}
	for i := range p.Subscriptions {
		if export := p.Subscriptions[i].ObjectStorage; export != nil {
			export.Bucket = p.bucketFor(export.Bucket)
		}
	}
	for i := range p.Topics {
		if name := p.Topics[i].Notes[noteTriggerBucket]; name != "" {
			p.Topics[i].SetNote(noteTriggerBucket, p.bucketFor(name))
		}
	}
	for original, name := range p.Buckets {
		if err := p.makeBucket(ctx, original, name); err != nil {
			return err
		}
		p.copyBucketSettings(original, name)
	}
	return nil
}

// bucketFor names a bucket's copy. The digest keeps apart both projects and names that are cut short.
func (p *copying) bucketFor(original string) string {
	const keptLength = 50
	stem := strings.TrimRight(original[:min(len(original), keptLength)], ".")
	p.Buckets[original] = fmt.Sprintf("%s-%.6x", stem, sha256.Sum256([]byte(p.To+"/"+original)))
	return p.Buckets[original]
}

// makeBucket adopts one that is empty and unused, as a crash may leave. The copy lacks a bucket that the original lacks.
func (p *copying) makeBucket(ctx context.Context, original, name string) error {
	buckets := p.cloud.Buckets
	if _, err := buckets.Stat(ctx, original); spec.HasCode(err, spec.NotFound) {
		return nil
	}
	_, err := buckets.Create(ctx, name)
	if err == nil {
		p.madeBuckets = append(p.madeBuckets, name)
	}
	if !spec.HasCode(err, spec.AlreadyExists) {
		return err
	}
	files, err := buckets.Files(ctx, name, "", 1)
	if len(files) > 0 || p.cloud.load(spec.BucketPath(name)).Fields != nil || len(p.cloud.Notifications(name)) > 0 {
		const inUse = "bucket %s, which would be the copy of %s, is in use; delete it, or copy to another project"
		return spec.Errorf(spec.AlreadyExists, inUse, name, original)
	}
	return err
}

// copyBucketSettings leaves out a notification that is wholly another project's.
func (p *copying) copyBucketSettings(original, name string) {
	settings := p.cloud.load(spec.BucketPath(original))
	if settings.Fields != nil {
		p.addResource(newBucket(p.To, name, settings.Fields), settings)
	}
	for _, n := range p.cloud.Notifications(original) {
		if n.Topic.Project == p.From || settings.Name.Project == p.From {
			n.Bucket = name
			n.Topic = p.Moved(n.Topic)
			p.add(n.Path(), n)
		}
	}
}
