package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Stamp is written with every commit.
type Stamp struct {
	// ClockOffset is how far the clock is ahead of wall time, and ClockMark a time,
	// in Unix nanoseconds, that it has reached.
	ClockOffset time.Duration
	ClockMark   int64
	// LastID is the highest id that any record has had.
	LastID uint64
}

// Record is one entry of the catalog. Exactly one of its pointers is set.
type Record struct {
	ID           uint64             `json:"-"`
	Topic        *spec.Topic        `json:"topic,omitempty"`
	Subscription *spec.Subscription `json:"subscription,omitempty"`
	Snapshot     *spec.Snapshot     `json:"snapshot,omitempty"`
	Schema       *spec.Schema       `json:"schema,omitempty"`
	Clock        *Clock             `json:"clock,omitempty"`
	Fault        *spec.Fault        `json:"fault,omitempty"`
	Document     *spec.Document     `json:"document,omitempty"`
	Job          *spec.Job          `json:"job,omitempty"`

	// Deleted marks a topic whose log only its subscriptions and snapshots need.
	Deleted bool `json:"deleted,omitempty"`
	// Ahead belongs to a deleted topic that outlived a reset of its project: it is how far
	// the project's clock was then ahead of the shared one.
	Ahead time.Duration `json:"ahead,omitempty"`
	// Hits counts how often a fault has fired.
	Hits int64 `json:"hits,omitempty"`
	// TopicID belongs to a subscription or a snapshot.
	TopicID uint64 `json:"topic_id,omitempty"`
	// From is a sequence. No rewind reaches behind a topic's; a snapshot holds
	// every message from its own on.
	From uint64 `json:"from,omitempty"`
	// Unacked is the serialized set of a snapshot's messages before From.
	Unacked []byte `json:"unacked,omitempty"`
	// Returned is the serialized set of a topic's dead letters that a redrive has returned.
	Returned []byte `json:"returned,omitempty"`
}

// Clock says how far a project's clock is ahead of the shared one.
type Clock struct {
	Project string        `json:"project"`
	Ahead   time.Duration `json:"ahead"`
}

// Op is one operation of a commit: a Put, Delete, Append, Save or Remember. What it
// refers to must not change until the commit returns.
type Op interface {
	encode([]entry) ([]entry, error)
}

// Put adds or replaces a record of the catalog. A new topic gets an empty log.
type Put struct{ Record }

// Delete removes a record with its log or its progress.
type Delete struct{ ID uint64 }

// Append adds a chunk to a topic's log. The commit fails with ErrNoLog if that has
// been deleted.
type Append struct {
	TopicID uint64
	// PublishTime is raised to that of the chunk before, if it is earlier.
	PublishTime int64
	Chunk       Chunk
	// Receipt, if set, is remembered with the first message's sequence as its First.
	Receipt *Remember
	// Placed, if set, is called once the chunk is durable and before anyone can read
	// it. It must not block.
	Placed func(first uint64, publishTime int64)
}

// ErrNoLog is the error of an Append to a topic that no longer exists.
var ErrNoLog = errors.New("the topic's log was deleted")

// entry is an operation as the journal holds it:
//
//	kind(1) id(varint) first(varint) time(varint) length(varint) body
type entry struct {
	kind      entryKind
	id, first uint64
	time      int64
	body      []byte

	placed func(uint64, int64)
	// followsAppend has a receipt take its first from the entry before.
	followsAppend bool
}

type entryKind byte

const (
	putEntry      entryKind = iota + 1 // body is a record
	putTopicEntry                      // the same; first is where a new log starts
	deleteEntry
	appendEntry   // body is a chunk, whose messages start at first
	moveEntry     // the same, for a chunk that is in the log already
	saveEntry     // body is keys and values of a subscription's progress
	replaceEntry  // the same, in place of all that was stored
	receiptEntry  // body is the key and the receipt, whose First is first
	lastEntryKind = receiptEntry
)

// decodeCatalogRecord leaves a document's body unread. The decoder limits nesting, and a
// stored body may be within that limit alone but beyond it inside its record.
func decodeCatalogRecord(id uint64, text []byte) (Record, error) {
	record := Record{ID: id}
	if !bytes.HasPrefix(text, []byte(`{"document":`)) {
		err := json.Unmarshal(text, &record)
		return record, err
	}
	const end = "}}"
	head, body, _ := bytes.Cut(text, []byte(`,"body":`))
	if err := json.Unmarshal(slices.Concat(head, []byte(end)), &record); err != nil {
		return record, err
	}
	record.Document.Body = bytes.Clone(bytes.TrimSuffix(body, []byte(end)))
	return record, nil
}

func (p Put) encode(entries []entry) ([]entry, error) {
	body, err := json.Marshal(p.Record)
	kind := putEntry
	if p.Topic != nil {
		kind = putTopicEntry
	}
	return append(entries, entry{kind: kind, id: p.ID, body: body}), err
}

func (d Delete) encode(entries []entry) ([]entry, error) {
	return append(entries, entry{kind: deleteEntry, id: d.ID}), nil
}

func (a Append) encode(entries []entry) (_ []entry, err error) {
	entries = append(entries, entry{kind: appendEntry, id: a.TopicID, time: a.PublishTime, body: a.Chunk, placed: a.Placed})
	if a.Receipt != nil {
		entries, err = a.Receipt.encode(entries)
		entries[len(entries)-1].followsAppend = true
	}
	return entries, err
}

// encode lets the store commit entries of its own.
func (e entry) encode(entries []entry) ([]entry, error) { return append(entries, e), nil }

// keys estimates how many keys of the database the entry changes.
func (e *entry) keys() int {
	const usualKeyAndValue = 24
	if e.kind == saveEntry || e.kind == replaceEntry {
		return 1 + len(e.body)/usualKeyAndValue
	}
	return 1
}

func (e *entry) appendHeader(buffer []byte) []byte {
	buffer = append(buffer, byte(e.kind))
	for _, n := range [...]uint64{e.id, e.first, uint64(e.time), uint64(len(e.body))} {
		buffer = binary.AppendUvarint(buffer, n)
	}
	return buffer
}

const stampSize = 24

func (s Stamp) append(buffer []byte) []byte {
	order := binary.BigEndian
	return order.AppendUint64(order.AppendUint64(order.AppendUint64(buffer, uint64(s.ClockOffset)), uint64(s.ClockMark)), s.LastID)
}

// readFrame visits each entry of a frame, which starts with a stamp. offset is where
// the entry's body starts within the frame.
func readFrame(frame []byte, visit func(e *entry, offset int) error) (Stamp, error) {
	r := reader{rest: frame}
	var stamp Stamp
	if _, err := binary.Decode(r.bytes(stampSize), binary.BigEndian, &stamp); err != nil {
		return stamp, errCutShort
	}
	for len(r.rest) > 0 {
		e := entry{kind: entryKind(r.bytes(1)[0]), id: r.number(), first: r.number(), time: int64(r.number()), body: r.field()}
		if r.failed || e.kind == 0 || e.kind > lastEntryKind {
			return stamp, errors.New("a frame of the journal holds an entry that cannot be read")
		}
		if err := visit(&e, len(frame)-len(r.rest)-len(e.body)); err != nil {
			return stamp, err
		}
	}
	return stamp, nil
}
