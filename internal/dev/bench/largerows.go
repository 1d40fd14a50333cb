package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // The emulator's driver.
)

// largeRows compares an export of large messages to a table with a program that only inserts them.
func (s *session) largeRows() {
	b := backlog{1000, 100_000}
	exported := measurement{b.String(), func() float64 {
		return s.deliver(b, func(c *googleClient) {
			c.edit(c.id, "bigquery", object{"table": "local.bench.messages", "writeMetadata": true})
		})
	}}
	inserted := measurement{"a plain Go program's inserts", func() float64 { return s.insertRows(b) }}
	s.inTurns(rate, exported, inserted)
	s.ratioAtLeast(exported.name, inserted.name, 0.7)
}

// insertRows returns how many rows a second SQLite takes from memory, as durably as the
// emulator writes them, and in transactions of the same size.
func (s *session) insertRows(b backlog) float64 {
	const transactionBytes = 4 << 20
	dir := s.newFolder()
	db := must(sql.Open("sqlite", filepath.Join(dir, "plain.sqlite")+"?_pragma=journal_mode(wal)&_pragma=synchronous(full)"))
	defer func() {
		check(db.Close())
		check(os.RemoveAll(dir))
		syscall.Sync()
	}()
	payload := string(randomPayload(b.bytes))
	began := time.Now()
	must(db.Exec("CREATE TABLE messages (data, subscription_name TEXT, message_id TEXT, publish_time TIMESTAMP, attributes TEXT)"))
	for written := 0; written < b.messages; {
		tx := must(db.Begin())
		insert := must(tx.Prepare("INSERT INTO messages VALUES (?, 'projects/local/subscriptions/bench', ?, ?, '{}')"))
		for range min(transactionBytes/b.bytes, b.messages-written) {
			must(insert.Exec(payload, strconv.Itoa(written), began.Format(time.RFC3339Nano)))
			written++
		}
		check(tx.Commit())
	}
	return perSecond(b.messages, began)
}
