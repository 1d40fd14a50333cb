package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// lineage is what a copy of a project remembers.
type lineage struct {
	// Origins has the project that it was copied from, and any that this was copied from in turn.
	Origins []string `json:"origins"`
	// Buckets are the ones that were made for it.
	Buckets []string `json:"buckets,omitempty"`
}

func lineagePath(project string) string { return spec.ProjectPath(project) + "/copy" }

// lineageOf returns the zero one for a project that is no copy.
func (c *Cloud) lineageOf(project string) (l lineage) {
	_ = json.Unmarshal(c.broker.Document(lineagePath(project)).Body, &l) // Only a missing document is not JSON.
	return l
}

func (c *Cloud) copiesPart() broker.Part {
	return broker.Part{CopyProject: c.copyProject, ResetProject: c.resetCopy}
}

// copying is one copy of a project under way.
type copying struct {
	*broker.Blueprint
	cloud *Cloud
	// madeBuckets and madeDatasets say what an undo must delete.
	madeBuckets  []string
	madeDatasets bool
}

// copyProject leaves out keys and service accounts, to which the copy's resources keep referring.
func (c *Cloud) copyProject(ctx context.Context, blueprint *broker.Blueprint) (undo func(), err error) {
	p := &copying{Blueprint: blueprint, cloud: c}
	p.copySettings()
	if err = p.copyBuckets(ctx); err == nil {
		err = p.copyTables(ctx)
	}
	p.add(lineagePath(p.To), lineage{append(c.lineageOf(p.From).Origins, p.From), slices.Sorted(maps.Values(p.Buckets))})
	return func() { p.undo(context.WithoutCancel(ctx)) }, err
}

func (p *copying) undo(ctx context.Context) {
	for _, name := range p.madeBuckets {
		_ = p.cloud.Buckets.Delete(ctx, name, false) // The next copy adopts an empty one.
	}
	if p.madeDatasets {
		_ = p.cloud.deleteDatasets(p.To) // The next copy names a file that is left.
	}
}

// add gives the copy a document.
func (p *copying) add(path string, value any) {
	body, _ := json.Marshal(value) // It came from JSON.
	p.Documents = append(p.Documents, spec.Document{Name: path, Project: p.To, Body: body})
}

// addResource gives a new resource the IAM policy of its original.
func (p *copying) addResource(copied, original Resource) {
	name := copied.Name
	copied.Metadata = original.Metadata
	copied.Name = name
	p.add(copied.Path(), copied)
}

// copySettings copies the project's own IAM policy, its services and its mappings.
func (p *copying) copySettings() {
	if original := p.cloud.load(spec.ProjectPath(p.From)); original.Fields != nil {
		p.addResource(newProject(p.To), original)
	}
	for _, original := range p.cloud.Services(p.From) {
		service := p.cloud.Service(p.To, path.Base(original.Path()))
		service.Fields["state"] = original.Fields["state"]
		p.addResource(service, original)
	}
	if mappings := p.cloud.Mappings(p.From); len(mappings) > 0 {
		p.add(mappingsPath(p.To), mappings)
	}
}

// resetCopy deletes a copy's files and rows with it, since nothing else could find them.
// Like every reset, it deletes nothing on an S3 server.
func (c *Cloud) resetCopy(project string) (finish func(context.Context) error) {
	l := c.lineageOf(project)
	if l.Origins == nil {
		return nil
	}
	if c.RemoteBuckets {
		l.Buckets = nil
	}
	return func(ctx context.Context) error {
		err := c.deleteDatasets(project)
		for _, name := range l.Buckets {
			if failed := c.deleteFolder(ctx, name, true); !spec.HasCode(failed, spec.NotFound) {
				err = errors.Join(err, failed)
			}
		}
		return err
	}
}
