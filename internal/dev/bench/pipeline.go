package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
)

// minutesInAMonth is those of 31 days.
const minutesInAMonth = 31 * 24 * 60

// withWorker starts an emulator with the topic "events", whose subscription "worker" keeps all that it gets for a month.
func (s *session) withWorker() *process {
	p := s.startEmulator()
	p.call(http.MethodPut, googleAPI+"/topics/events", object{})
	p.call(http.MethodPut, googleAPI+"/subscriptions/worker", object{
		"topic": "projects/" + project + "/topics/events", "messageRetentionDuration": "2678400s", "expirationPolicy": object{},
	})
	return p
}

func (p *process) addMinuteJob(target string, settings object) {
	p.call(http.MethodPost, googleAPI+"/locations/here/jobs", object{"schedule": "* * * * *", target: settings})
}

func (s *session) jobTimes() {
	tick := object{"topicName": "projects/" + project + "/topics/events", "data": []byte("tick")}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()

	pulled := s.withWorker()
	defer pulled.discard()
	pulled.addMinuteJob("pubsubTarget", tick)
	s.recordAtMost("a month of a job that publishes every minute", timed(func() { pulled.advance("31d") }), 5000, "ms")
	pulled.awaitBacklog("worker", minutesInAMonth)

	pushed := s.withWorker()
	defer pushed.discard()
	pushed.addMinuteJob("pubsubTarget", tick)
	pushed.subscribe("hook", "events", object{"pushConfig": object{"pushEndpoint": receiver.URL}})
	s.record("a day of it, with a push", timed(func() {
		pushed.advance("1d")
		pushed.awaitBacklog("hook", 0)
	}), "ms")

	calling := s.startEmulator()
	defer calling.discard()
	calling.addMinuteJob("httpTarget", object{"uri": receiver.URL})
	s.record("a day of a job that calls every minute", timed(func() { calling.advance("1d") }), "ms")
}

// uploadTimes compares each size with writing and syncing a file of the same bytes.
func (s *session) uploadTimes() {
	p := s.withWorker()
	defer p.discard()
	p.call(http.MethodPost, "/storage/v1/b?project="+project, object{"name": "inbox"})
	p.call(http.MethodPost, "/storage/v1/b/inbox/notificationConfigs", object{"topic": "projects/" + project + "/topics/events"})
	uploads := 0
	for _, each := range []struct {
		name string
		size int64
	}{{"1 KiB", 1 << 10}, {"1 GiB", 1 << 30}} {
		content := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), each.size) }
		peak := p.peakMiB(func() {
			s.record("an upload of "+each.name+", with its notification", typicalTime(s.span, func() {
				uploads++
				p.upload(fmt.Sprint(uploads), content())
			}), "ms")
		})
		s.recordAtMost("memory for "+each.name, peak, 100, "MiB")
		folder := s.newFolder()
		s.record("a synced file of "+each.name, typicalTime(s.span, func() { writeSynced(folder, content()) }), "ms")
		check(os.RemoveAll(folder))
	}
	p.awaitBacklog("worker", uploads)
}

func (p *process) upload(name string, content io.Reader) {
	request := must(http.NewRequestWithContext(p.ctx, http.MethodPost, p.url()+"/upload/storage/v1/b/inbox/o?name="+name, content))
	response, err := web.Do(request)
	check(err)
	defer response.Body.Close()
	if reply := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		panic(fmt.Errorf("the upload failed: %s", reply))
	}
}

func writeSynced(folder string, content io.Reader) {
	file := must(os.CreateTemp(folder, ""))
	must(io.Copy(file, content))
	check(file.Sync())
	check(file.Close())
}
