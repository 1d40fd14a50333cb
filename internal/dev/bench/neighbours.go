package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
)

// These figures time the remaining calls on a small input, and on one that is ten times larger.

// sample is an emulator in which calls are timed on an input of some size.
type sample struct {
	*process
	session *session
	size    int
}

// atTwoSizes measures on a new emulator for each size.
func atTwoSizes(small int, measure func(sample)) func(*session) {
	return func(s *session) {
		at := func(size int) {
			p := s.startEmulator()
			defer p.discard()
			measure(sample{p, s, size})
		}
		at(small)
		at(10 * small)
	}
}

func (m sample) record(name string, milliseconds float64) {
	m.session.record(fmt.Sprintf("%s (%d)", name, m.size), milliseconds, "ms")
}

// once times work that cannot be repeated, and often work that can.
func (m sample) once(name string, work func())  { m.record(name, timed(work)) }
func (m sample) often(name string, work func()) { m.record(name, typicalTime(m.session.span/10, work)) }

func (m sample) reading(paths ...string) {
	for _, path := range paths {
		m.often("GET "+path, func() { m.get(path) })
	}
}

// creating makes as many resources as the size, one after the other.
func (m sample) creating(name string, create func(id string)) {
	total := timed(func() { shareCount(1, m.size, func(n int) { create(fmt.Sprintf("number%06d", n)) }) })
	m.record("create "+name, total/float64(m.size))
}

const consolePages = "/console/projects/" + project

func cloudResources(m sample) {
	const datasets, rings = "/bigquery/v2/projects/" + project + "/datasets", googleAPI + "/locations/global/keyRings"
	post := func(path string, body object) { m.call(http.MethodPost, path, body) }
	m.creating("an account", func(id string) { post(googleAPI+"/serviceAccounts", object{"accountId": id}) })
	m.creating("a bucket", func(id string) { post("/storage/v1/b?project="+project, object{"name": id}) })
	m.creating("a dataset", func(id string) { post(datasets, object{"datasetReference": object{"datasetId": id}}) })
	const tables = datasets + "/number000000/tables"
	columns := object{"fields": []object{{"name": "data", "type": "STRING"}}}
	m.creating("a table", func(id string) { post(tables, object{"tableReference": object{"tableId": id}, "schema": columns}) })
	post(rings+"?keyRingId=ring", object{})
	const keys = rings + "/ring/cryptoKeys"
	m.creating("a key", func(id string) { post(keys+"?cryptoKeyId="+id, object{"purpose": "ENCRYPT_DECRYPT"}) })
	members := make([]string, m.size)
	for i := range members {
		members[i] = fmt.Sprintf("user:u%d@example.com", i)
	}
	policy := object{"policy": object{"bindings": []object{{"role": "roles/pubsub.viewer", "members": members}}}}
	m.often("set a policy", func() { post(googleAPI+":setIamPolicy", policy) })
	m.reading(googleAPI+"/serviceAccounts", "/storage/v1/b?project="+project, datasets, tables, tables+"/number000000", keys)
	m.reading(consolePages+"/buckets", consolePages+"/tables", consolePages+"/keys")
}

// transfers moves a file of as many megabytes as the size.
func transfers(m sample) {
	m.call(http.MethodPut, nativeAPI+"/buckets/files", object{})
	content := randomPayload(m.size * 1_000_000)
	m.often("upload", func() {
		m.send(http.MethodPost, "/upload/storage/v1/b/files/o?uploadType=media&name=file", "text/plain", content)
	})
	m.often("download", func() { m.get("/storage/v1/b/files/o/file?alt=media") })
}

// manyMessages has as many messages as the size in a backlog, and in a table.
func manyMessages(m sample) {
	dead := m.plain(0)
	defer dead.close()
	c := m.special(batches.bytes, object{"maxDeliveryAttempt": 1, "deadLetterTopic": dead.id})
	defer c.close()
	m.subscribe("rows", c.id, object{"bigquery": object{"table": "local.bench.messages"}})
	batches.fill(c, m.size)
	m.awaitBacklog("rows", 0)
	rows := "/bigquery/v2/projects/" + project + "/datasets/bench/tables/messages/data"
	m.reading(rows+"?maxResults=100", consolePages+"/tables/local.bench.messages", consolePages+"/messages?q=absent+text")

	archive := filepath.Join(m.session.newFolder(), "state")
	var saved []byte
	m.once("save", func() { saved = m.get("/emulator/state") })
	check(os.WriteFile(archive, saved, 0o600))
	restored := m.session.startEmulator("--restore", archive)
	restored.discard()
	m.record("restore", milliseconds(restored.startup))

	c.leaseAll(m.size, c.nack)
	m.awaitBacklog(dead.id, m.size)
	m.once("redrive", func() { m.call(http.MethodPost, nativeAPI+"/subscriptions/"+dead.id+"/redrive", object{}) })
	m.awaitBacklog(c.id, m.size)
	m.once("purge", func() { m.call(http.MethodPost, nativeAPI+"/subscriptions/"+c.id+"/purge", object{}) })
}

// manySubscriptions has as many subscriptions as the size, on one topic.
func manySubscriptions(m sample) {
	c := m.google(project, "crowd", 0).withTopic(&pubsubpb.Topic{})
	defer c.close()
	c.addSubscriptions(m.size, nil)
	m.often("wait", func() { m.call(http.MethodPost, nativeAPI+"/wait", object{"until": "drained"}) })
	m.often("advance", func() { m.advance("1s") })
	m.often("save", func() { m.get("/emulator/state") })
	m.reading(nativeAPI+"/check", "/metrics")
	for _, page := range []string{
		"/check", "/topics/crowd/details", "/topics/crowd/delete", "/subscriptions/crowd0/edit", "/subscriptions/crowd0/rewind",
		"/schemas", "/snapshots", "/new-snapshot", "/faults", "/new-fault", "/stand-ins", "/clock",
	} {
		m.reading(consolePages + page)
	}
}

// manyFiles has as many files as the size in a bucket.
func manyFiles(m sample) {
	m.addFiles("files", "day/%07d.txt", m.size)
	m.reading(nativeAPI+"/buckets/files/files", consolePages+"/buckets/files")
	m.once("save", func() { m.get("/emulator/state") })
}
