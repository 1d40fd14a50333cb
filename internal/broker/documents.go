package broker

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Document returns a document, or the zero one. Its body must not be changed.
func (b *Broker) Document(name string) spec.Document {
	if record := b.documents.Get(name); record != nil {
		return *record.Document
	}
	return spec.Document{}
}

// Documents returns, by name, the documents whose names have a prefix.
func (b *Broker) Documents(prefix string) []spec.Document {
	return slice.Map(b.documents.WithPrefix(prefix), documentOf)
}

// DocumentsIn returns a project's documents, in no order.
func (b *Broker) DocumentsIn(project string) []spec.Document {
	return slice.Map(b.documents.In(project), documentOf)
}

func documentOf(record *store.Record) spec.Document { return *record.Document }

// PutDocument creates or replaces a document. Callers serialize their changes to one name.
func (c *Client) PutDocument(ctx context.Context, document spec.Document) error {
	return c.changeDocuments(ctx, verbUpdate, document, func(changed *flow.Change) {
		record := &store.Record{Document: &document}
		if old := c.documents.Get(document.Name); old != nil {
			record.ID = old.ID
		} else {
			record.ID = c.lastID.Add(1)
		}
		changed.Add(store.Put{Record: *record}, func() { c.documents.Put(record) })
	})
}

// DeleteDocument deletes a document, if it exists, and those whose paths are below it.
func (c *Client) DeleteDocument(ctx context.Context, document spec.Document) error {
	return c.changeDocuments(ctx, verbDelete, document, func(changed *flow.Change) {
		records := c.documents.WithPrefix(document.Name + "/")
		if own := c.documents.Get(document.Name); own != nil {
			records = append(records, own)
		}
		c.deleteDocuments(changed, records)
	})
}

func (c *Client) changeDocuments(ctx context.Context, verb verb, document spec.Document, plan func(*flow.Change)) error {
	return c.perform(ctx, call{verb: verb, kind: "document", name: spec.Name{Project: document.Project, ID: document.Name}}, func() error {
		if err := spec.CheckProject("project", document.Project); err != nil {
			return err
		}
		return c.administer(ctx, document.Project, func(*checks) error {
			var changed flow.Change
			plan(&changed)
			return c.engine.Apply(&changed)
		})
	})
}

func (b *Broker) deleteDocuments(c *flow.Change, records []*store.Record) {
	for _, record := range records {
		c.Add(store.Delete{ID: record.ID}, func() { b.documents.Delete(record.Document.Name) })
	}
}
