package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// These figures say whether a call grows with what it does not touch, or faster than what it does.

// addProjects gives each of some projects a topic, a subscription and a service account.
func (p *process) addProjects(count int) {
	shareCount(16, count, func(n int) {
		path := fmt.Sprint("projects/p", n)
		p.call(http.MethodPut, "/v1/"+path+"/topics/orders", object{})
		p.call(http.MethodPut, "/v1/"+path+"/subscriptions/worker", object{"topic": path + "/topics/orders"})
		p.call(http.MethodPost, "/v1/"+path+"/serviceAccounts", object{"accountId": "worker"})
	})
}

func (s *session) manyProjects() {
	beside := func(count int) (advance, resetAll float64) {
		p := s.startEmulator()
		defer p.discard()
		p.addProjects(count)
		record := func(name string, work func()) float64 {
			return s.record(fmt.Sprintf("%s, %d projects", name, count), typicalTime(s.span/6, work), "ms")
		}
		advance = record("one's advance", func() { p.call(http.MethodPost, "/emulator/clock/advance", object{"by": "1s", "project": "p0"}) })
		record("one's check", func() { p.get("/v1/domains/local/projects/p0/check") })
		record("one's accounts", func() { p.get("/v1/projects/p0/serviceAccounts") })
		for _, page := range []string{"", "/subscriptions/worker", "/topics/orders/delete", "/schemas", "/snapshots", "/tables"} {
			record("one's console page "+page, func() { p.get("/console/projects/p0" + page) })
		}
		record("one's reset", func() { p.call(http.MethodPost, "/emulator/reset", object{"project": "p0"}) })

		var slowestCreate float64
		created := 0
		repeatDuring(func() {
			resetAll = timed(func() { p.call(http.MethodPost, "/emulator/reset", object{"all": true}) })
		}, 10*time.Millisecond, func() {
			created++
			slowestCreate = max(slowestCreate, timed(func() { p.call(http.MethodPut, fmt.Sprint(googleAPI, "/topics/late", created), object{}) }))
		})
		s.record(fmt.Sprintf("the slowest create meanwhile, %d projects", count), slowestCreate, "ms")
		return advance, s.record(fmt.Sprintf("reset --all, %d projects", count), resetAll, "ms")
	}
	fewAdvance, fewReset := beside(2000)
	manyAdvance, manyReset := beside(20_000)
	s.recordAtMost("one's advance, 20,000 ÷ 2,000", manyAdvance/fewAdvance, 1.5, "×")
	// Quadratic is 10×. Only the larger reset is long enough to meet a checkpoint and a collection.
	s.recordAtMost("reset --all for each project, 20,000 ÷ 2,000", manyReset/fewReset/10, 2, "×")
}

func (s *session) manyFaults() {
	p := s.startEmulator()
	defer p.discard()
	shareCount(16, 10_000, func(n int) {
		p.call(http.MethodPut, fmt.Sprint(nativeAPI, "/faults/fault", n), object{"fault": object{"effect": "duplicate"}})
	})
	p.stop()
	restarted := s.startBinary(s.emulator, p.dir)
	defer restarted.stop()
	s.recordAtMost("a start with 10,000", milliseconds(restarted.startup), 300, "ms")
	reset := func() { restarted.call(http.MethodPost, "/emulator/reset", object{"project": project}) }
	s.recordAtMost("a reset of 10,000", timed(reset), 300, "ms")
}

// addFiles makes a bucket of empty files, whose names follow a format with one number.
func (p *process) addFiles(bucket, format string, count int) {
	p.call(http.MethodPut, nativeAPI+"/buckets/"+bucket, object{})
	for n := range count {
		file := filepath.Join(p.dir, "buckets", bucket, fmt.Sprintf(format, n))
		check(os.MkdirAll(filepath.Dir(file), 0o750))
		check(os.WriteFile(file, nil, 0o600))
	}
}

// listAll reads every page of a listing, which must have so many entries.
func (p *process) listAll(bucket, query string, entries int) {
	for token := ""; ; {
		page := decode[struct {
			Items         []struct{}
			Prefixes      []string
			NextPageToken string
		}](p.get("/storage/v1/b/" + bucket + "/o?" + query + "&pageToken=" + url.QueryEscape(token)))
		entries -= len(page.Items) + len(page.Prefixes)
		token = page.NextPageToken
		if token == "" {
			break
		}
	}
	if entries != 0 {
		panic(fmt.Errorf("the listing of %s lacks %d entries", bucket, entries))
	}
}

func (s *session) largeBuckets() {
	p := s.startEmulator()
	defer p.discard()
	for _, files := range []int{10_000, 40_000, 200_000} {
		bucket := fmt.Sprint("files", files)
		p.addFiles(bucket, "day/%07d.txt", files)
		s.record(fmt.Sprintf("the one folder of %d files", files), timed(func() { p.listAll(bucket, "delimiter=/", 1) }), "ms")
		name := fmt.Sprintf("every page of %d files", files)
		cpu := p.cpuSeconds(func() { s.recordAtMost(name, timed(func() { p.listAll(bucket, "", files) }), 5000, "ms") })
		s.record("CPU for "+name, cpu, "s")
	}
	p.addFiles("folders", "%07d/file.txt", 40_000)
	s.record("every page of 40000 folders", timed(func() { p.listAll("folders", "delimiter=/", 40_000) }), "ms")
}

func (s *session) tooManyServices() {
	p := s.startEmulator()
	defer p.discard()
	ids := make([]string, 60_000)
	for i := range ids {
		ids[i] = strconv.Quote(fmt.Sprintf("s%d.googleapis.com", i))
	}
	body := `{"serviceIds":[` + strings.Join(ids, ",") + `]}`
	s.recordAtMost("the refusal of 60,000", timed(func() {
		status, _ := p.attempt(http.MethodPost, googleAPI+"/services:batchEnable", "application/json", []byte(body))
		if status != http.StatusBadRequest {
			panic(fmt.Errorf("the status is %d", status))
		}
	}), 100, "ms")
}
