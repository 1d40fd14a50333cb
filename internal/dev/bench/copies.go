package main

import (
	"fmt"
	"net/http"
	"sync"
)

// withTemplate starts an emulator as the test kits do, with 50 resources in its project.
// The subscription "billing" sends a message to "dead" after five attempts.
func (s *session) withTemplate() *process {
	p := s.startEmulator("--ephemeral", "--log-level=error")
	p.addTemplate(project)
	return p
}

func (p *process) addTemplate(project string) {
	in := "projects/" + project
	for _, topic := range append(numberedNames("topic", 18), "orders", "dead") {
		p.call(http.MethodPut, "/v1/"+in+"/topics/"+topic, object{})
	}
	for i, name := range numberedNames("subscription", 28) {
		p.call(http.MethodPut, "/v1/"+in+"/subscriptions/"+name, object{"topic": fmt.Sprint(in, "/topics/topic", i%18)})
	}
	p.call(http.MethodPut, "/v1/"+in+"/subscriptions/letters", object{"topic": in + "/topics/dead"})
	p.call(http.MethodPut, "/v1/"+in+"/subscriptions/billing", object{
		"topic": in + "/topics/orders", "deadLetterPolicy": object{"deadLetterTopic": in + "/topics/dead", "maxDeliveryAttempts": 5},
	})
}

func numberedNames(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (p *process) copyTemplate(to string) {
	p.call(http.MethodPost, "/emulator/projects/copy", object{"from": project, "to": to})
}

// deadLetterTest is one test of a user's: it gets its resources, fails a message five times, reads the dead letter and resets.
func (p *process) deadLetterTest(project string, prepare func(project string)) {
	type pulled struct{ ReceivedMessages []struct{ AckID string } }
	in := "/v1/projects/" + project
	pull := func(subscription string) []string {
		reply := p.call(http.MethodPost, in+"/subscriptions/"+subscription+":pull", object{"maxMessages": 1})
		return []string{decode[pulled](reply).ReceivedMessages[0].AckID}
	}
	prepare(project)
	p.call(http.MethodPost, in+"/topics/orders:publish", object{"messages": []object{{"data": []byte("order")}}})
	for range 5 {
		p.call(http.MethodPost, in+"/subscriptions/billing:modifyAckDeadline", object{"ackIds": pull("billing"), "ackDeadlineSeconds": 0})
	}
	pull("letters")
	p.call(http.MethodPost, "/emulator/reset", object{"project": project})
}

// copyCost gives a test's cost in the emulator's processor time.
func (s *session) copyCost() {
	p := s.withTemplate()
	defer p.discard()
	each := func(name string, count int, work func(project string)) measurement {
		return measurement{name, func() float64 {
			return 1e6 / float64(count) * p.cpuSeconds(func() {
				for _, project := range numberedNames("test", count) {
					work(project)
				}
			})
		}}
	}
	copied := each("a test with a copy", 500, func(project string) { p.deadLetterTest(project, p.copyTemplate) })
	created := each("a test that creates its resources", 200, func(project string) { p.deadLetterTest(project, p.addTemplate) })
	get := each("a GET of a topic", 10_000, func(string) { p.get(googleAPI + "/topics/orders") })
	s.inTurns("µs", copied, created, get)
	s.ratioAtMost(copied.name, get.name, 40)
}

// parallelCopies runs 1,000 tests at once, ten times over.
func (s *session) parallelCopies() {
	p := s.withTemplate()
	defer p.discard()
	var times, memory []float64
	for round := range 10 {
		var tests sync.WaitGroup
		times = append(times, timed(func() {
			for _, project := range numberedNames(fmt.Sprint("round", round, "-test"), 1000) {
				tests.Go(func() { p.deadLetterTest(project, p.copyTemplate) })
			}
			tests.Wait()
		}))
		memory = append(memory, p.memoryMiB())
	}
	s.recordAtMost("1,000 tests at once", median(times), 5000, "ms")
	s.record("memory after 3,000", memory[2], "MiB")
	s.record("memory after 10,000", memory[9], "MiB")
}
