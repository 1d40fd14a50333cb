// Package table delivers messages to rows of SQLite tables, which
// stand in for BigQuery's. Each dataset is the file tables/PROJECT.DATASET.sqlite
// in the data folder.
//
// A table that was declared through BigQuery's API follows BigQuery's rules, at every depth.
// Any other follows its definition in SQLite. Both are a record of columns (model.go).
//
// Users may query and change those files at any time, so every batch reads the
// table's columns afresh, in the transaction that writes it.
package table

import (
	"context"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/descriptors"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/outage"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Sink is the flow.Sink of subscriptions of type spec.TypeBigQuery.
type Sink struct {
	folder string
	noSync bool
	// catalog may be nil.
	catalog Catalog
	// writing bounds the datasets that are being written. Beyond keptOpen datasets,
	// each is closed after it is written.
	writing  *semaphore.Weighted
	keptOpen int

	mu       sync.Mutex
	datasets map[string]*dataset // by name, while a deliverer or a read uses them
}

var _ flow.Sink = (*Sink)(nil)

// NewSink touches no file. With noSync, nothing waits for the disk.
func NewSink(dataDir string, noSync bool) *Sink {
	most := max(1, descriptors.Divide().Tables/descriptorsPerDataset)
	return &Sink{
		folder: filepath.Join(dataDir, Folder), noSync: noSync, datasets: map[string]*dataset{},
		writing: semaphore.NewWeighted(int64(most)), keptOpen: most,
	}
}

// descriptorsPerDataset covers the file, its log, the log's index and the folder.
const descriptorsPerDataset = 4

// takeTurn waits until there are descriptors to write a dataset with.
func (s *Sink) takeTurn(ctx context.Context, shared *dataset) (done func(), err error) {
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() {
		defer s.writing.Release(1)
		s.mu.Lock()
		tooMany := len(s.datasets) > s.keptOpen
		s.mu.Unlock()
		if tooMany {
			shared.mu.Lock()
			defer shared.mu.Unlock()
			shared.disconnect()
		}
	}, nil
}

const useTopicSchemaField = "bigquery.use_topic_schema"

func needsSchema(topic spec.Name) error {
	return spec.Invalid(useTopicSchemaField, "needs a topic with a schema, and topic %s has none", topic.ID)
}

// Open implements flow.Sink.
func (s *Sink) Open(source *flow.Source) flow.Deliverer {
	subscription := source.Subscription()
	table, _ := spec.ParseTable(subscription.BigQuery.Table) // The broker validated it.
	return &deliverer{
		sink: s, source: source, dataset: s.acquire(table.Project + "." + table.Dataset), table: table,
		rows: rowMaker{source, subscription}, outage: outage.NewWatch(source),
	}
}

// acquire returns the dataset PROJECT.DATASET, which the caller must release.
func (s *Sink) acquire(name string) *dataset {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.datasets[name] == nil {
		s.datasets[name] = &dataset{name: name, path: filepath.Join(s.folder, name+fileSuffix), noSync: s.noSync}
	}
	s.datasets[name].users++
	return s.datasets[name]
}

func (s *Sink) release(shared *dataset) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared.users--
	if shared.users == 0 {
		delete(s.datasets, shared.name)
		shared.disconnect()
	}
}
