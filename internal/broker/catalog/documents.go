package catalog

import (
	"strings"
	"sync"

	"github.com/tidwall/btree"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/registry"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Documents holds the records of documents, by name and by project. It is ready to use as
// its zero value, and safe for concurrent use.
type Documents struct {
	mu        sync.RWMutex
	byName    btree.Map[string, *store.Record]
	byProject registry.Groups[string, *store.Record]
}

// Get returns a document's record, or nil.
func (d *Documents) Get(name string) *store.Record {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, _ := d.byName.Get(name)
	return record
}

// Put adds or replaces a document.
func (d *Documents) Put(record *store.Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byProject.Add(record.Document.Project, record)
	if old, replaced := d.byName.Set(record.Document.Name, record); replaced {
		d.byProject.Remove(old.Document.Project, old)
	}
}

// Delete removes a document, if it is there.
func (d *Documents) Delete(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old, deleted := d.byName.Delete(name); deleted {
		d.byProject.Remove(old.Document.Project, old)
	}
}

// WithPrefix returns, by name, the documents whose names have a prefix.
func (d *Documents) WithPrefix(prefix string) (found []*store.Record) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	d.byName.Ascend(prefix, func(name string, record *store.Record) bool {
		if !strings.HasPrefix(name, prefix) {
			return false
		}
		found = append(found, record)
		return true
	})
	return found
}

// In returns the documents of some projects, in no order.
func (d *Documents) In(projects ...string) (found []*store.Record) {
	for _, project := range projects {
		found = append(found, d.byProject.In(project)...)
	}
	return found
}

// Projects lists the projects that have any, in no order.
func (d *Documents) Projects() []string { return d.byProject.Keys() }
