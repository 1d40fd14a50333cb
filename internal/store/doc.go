// Package store owns the data on disk: its layout, its format version and its
// commits. It holds no behaviour, and keeps no payload in memory.
//
// # Commits
//
// A commit is a list of operations. Those of all waiting callers become one frame
// of the journal, with one sync. A publish's chunk stays where it was appended.
//
// # Checkpoints
//
// About once a second, off the callers' path, what the journal has gained goes into
// the bbolt database. Opening loads the database and replays the journal from the
// last checkpoint. Ids are never reused, and every value starts with a CRC-32C.
//
//	meta      format version; the journal's salt; the clock and the last id; the checkpoint
//	catalog   id → a topic, subscription, snapshot, schema, job or document, as JSON
//	logs      topic id → { summary; first sequence → a block of the index }
//	progress  subscription id → { cursor; blocks of sequences; attempts }
//	receipts  digest of an idempotency key → its result; "order" evicts the oldest
//
// # Space
//
// Log.Keep frees the messages that nothing needs. A segment with none left is
// deleted after the next checkpoint, or used again while the journal is busy.
// When too much space is dead, the chunks of the
// emptiest segments are appended again, without their freed messages. On a full disk,
// all the space that can be had is freed, with the help of the journal's reserve.
//
// Any change to this layout, or to the JSON of the spec types, that an existing
// folder would not satisfy needs a new Format and a migration in Open.
package store
