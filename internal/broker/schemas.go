package broker

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

func (b *Broker) newRevision(project, definition string) spec.Revision {
	return spec.Revision{ID: fmt.Sprintf("%08x", rand.Uint32()), Definition: definition, CreatedAt: b.NowIn(project)}
}

func (b *Broker) saveSchema(id uint64, settings spec.Schema, receipt *store.Remember) (spec.Schema, error) {
	if err := b.engine.Commit(withReceipt(receipt, store.Put{Record: store.Record{ID: id, Schema: &settings}})...); err != nil {
		return spec.Schema{}, err
	}
	b.engine.Schemas.Put(settings.Name, catalog.NewSchema(id, settings))
	return settings.Clone(), nil
}

// CreateSchema creates a schema with its first revision.
func (c *Client) CreateSchema(
	ctx context.Context, metadata spec.Metadata, schemaType spec.SchemaType, definition string,
) (spec.Schema, error) {
	return act(ctx, c, call{verbCreate, spec.KindSchema, metadata.Name}, func() (created spec.Schema, err error) {
		if err := cmp.Or(metadata.Name.Validate(), spec.CheckSchemaType(schemaType), spec.CheckSchemaSize(definition)); err != nil {
			return created, err
		}
		if _, err := schema.Compile(schemaType, definition); err != nil {
			return created, err
		}
		err = c.administer(ctx, metadata.Name.Project, func(*checks) (err error) {
			if existing := c.engine.Schemas.Get(metadata.Name); existing != nil {
				created = existing.Settings.Clone()
				return c.duplicateUnlessRetried(spec.KindSchema, metadata.Name, existing.ID)
			}
			id := c.lastID.Add(1)
			revisions := []spec.Revision{c.newRevision(metadata.Name.Project, definition)}
			settings := spec.Schema{Metadata: c.newMetadata(metadata, c.NowIn(metadata.Name.Project)), Type: schemaType, Revisions: revisions}
			created, err = c.saveSchema(id, settings, c.receiptFor(verbCreate, id))
			return err
		})
		return created, err
	})
}

// Schema returns one schema with all its revisions.
func (b *Broker) Schema(name spec.Name) (spec.Schema, error) {
	stored, err := b.engine.Schemas.Find(name)
	if err != nil {
		return spec.Schema{}, err
	}
	return stored.Settings.Clone(), nil
}

// Schemas returns a page of schemas and the next page's token, if there is one.
func (b *Broker) Schemas(query Query) ([]spec.Schema, string, error) {
	found, next, err := b.engine.Schemas.Page(query, nil)
	return slice.Map(found, func(s *catalog.Schema) spec.Schema { return s.Settings.Clone() }), next, err
}

// editSchema lets edit change a copy of a schema, then commits it. lock, unless it is
// nil, is held throughout.
func (c *Client) editSchema(
	ctx context.Context, name spec.Name, lock sync.Locker, edit func(*spec.Schema, *catalog.Schema) error,
) (spec.Schema, error) {
	return act(ctx, c, call{verbUpdate, spec.KindSchema, name}, func() (edited spec.Schema, err error) {
		err = c.administer(ctx, name.Project, func(*checks) error {
			stored, err := c.engine.Schemas.Find(name)
			if err != nil {
				return err
			}
			if lock != nil {
				lock.Lock()
				defer lock.Unlock()
			}
			if err := c.caller.Precondition.check(func() ResourceState { return c.schemaState(stored) }); err != nil {
				return err
			}
			settings := stored.Settings.Clone()
			if err := edit(&settings, stored); err != nil {
				return err
			}
			if len(settings.Revisions) > spec.MaxSchemaRevisions {
				return spec.Errorf(spec.FailedPrecondition, "schema %s has %d revisions, which is the most; delete an old one first",
					name.Path(spec.KindSchema), spec.MaxSchemaRevisions)
			}
			settings.UpdatedAt = c.NowIn(name.Project)
			edited, err = c.saveSchema(stored.ID, settings, nil)
			return err
		})
		return edited, err
	})
}

// CommitSchema adds a revision, which must be compatible with all the others.
func (c *Client) CommitSchema(ctx context.Context, name spec.Name, schemaType spec.SchemaType, definition string) (spec.Schema, error) {
	return c.editSchema(ctx, name, nil, func(settings *spec.Schema, stored *catalog.Schema) error {
		settings.Revisions = append(settings.Revisions, c.newRevision(name.Project, definition))
		return stored.CheckRevision(schemaType, definition)
	})
}

// RollbackSchema adds a revision that copies an earlier one.
func (c *Client) RollbackSchema(ctx context.Context, name spec.Name, revisionID string) (spec.Schema, error) {
	return c.editSchema(ctx, name, nil, func(settings *spec.Schema, _ *catalog.Schema) error {
		at, err := settings.RevisionIndex(revisionID)
		if err == nil {
			settings.Revisions = append(settings.Revisions, c.newRevision(name.Project, settings.Revisions[at].Definition))
		}
		return err
	})
}

// DeleteSchemaRevision deletes a revision, unless it is the only one.
func (c *Client) DeleteSchemaRevision(ctx context.Context, name spec.Name, revisionID string) (spec.Schema, error) {
	return c.editSchema(ctx, name, &c.engine.Bindings, func(settings *spec.Schema, _ *catalog.Schema) error {
		var bounds []string
		for _, t := range c.engine.SchemaUsers.In(name) {
			bounds = append(bounds, t.Settings().Schema.FirstRevision, t.Settings().Schema.LastRevision)
		}
		return settings.DeleteRevision(revisionID, bounds)
	})
}

// UpdateSchema lets edit change a schema's labels and notes.
func (c *Client) UpdateSchema(ctx context.Context, name spec.Name, edit func(*spec.Metadata) error) (spec.Schema, error) {
	return c.editSchema(ctx, name, nil, func(settings *spec.Schema, _ *catalog.Schema) (err error) {
		settings.Metadata, err = editMetadata(settings.Metadata, c.NowIn(name.Project), edit)
		return err
	})
}

// DeleteSchema deletes a schema. Publishing to its topics then fails.
func (c *Client) DeleteSchema(ctx context.Context, name spec.Name) error {
	return deleteNamed(ctx, c, c.engine.Schemas, call{verbDelete, spec.KindSchema, name}, func(stored *catalog.Schema) error {
		c.engine.Bindings.Lock()
		defer c.engine.Bindings.Unlock()
		if err := c.caller.Precondition.check(func() ResourceState { return c.schemaState(stored) }); err != nil {
			return err
		}
		var deletion flow.Change
		c.deleteSchemas(&deletion, stored)
		return c.engine.Apply(&deletion)
	})
}

// deleteSchemas needs the engine's Bindings, unless there are none.
func (b *Broker) deleteSchemas(c *flow.Change, schemas ...*catalog.Schema) {
	for _, stored := range schemas {
		for _, t := range b.engine.SchemaUsers.In(stored.Settings.Name) {
			settings := t.Settings().Clone()
			settings.Schema.Deleted = true
			t.ReplaceSettings(c, &settings)
		}
		c.Add(store.Delete{ID: stored.ID}, func() { b.engine.Schemas.Delete(stored.Settings.Name) })
	}
}
