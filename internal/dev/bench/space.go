package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
)

// These figures say whether disk space comes back and memory stays bounded.

// expectSpaceBack holds a folder with next to nothing live in it to its allowance.
func (s *session) expectSpaceBack(p *process) {
	const allowanceMiB = 128
	holdsWithin(10*time.Second, func() bool { return p.folderMiB() <= allowanceMiB })
	s.recordAtMost("folder, within 10 s", p.folderMiB(), allowanceMiB, "MiB")
}

func (s *session) diskAfterExhaustedMessage() {
	const rounds, messages = 5, 40_000
	p := s.startEmulator()
	defer p.discard()
	c := p.special(1, object{"maxDeliveryAttempt": 1})
	defer c.close()
	c.publish(0, 1)
	c.leaseAll(1, c.nack)
	c.payload = randomPayload(batches.bytes)
	for round := range rounds {
		batches.fill(c, messages)
		drain(c, messages)
		s.record(fmt.Sprintf("folder after %d acked messages", (round+1)*messages), p.folderMiB(), "MiB")
	}
	s.expectSpaceBack(p)
}

func (s *session) diskAfterDeletedTopic() {
	p := s.startEmulator()
	defer p.discard()
	c := p.plain(batches.bytes)
	defer c.close()
	batches.fill(c, 200_000)
	s.record("folder before the delete", p.folderMiB(), "MiB")
	must(c.subscriber.DeleteSubscription(s.ctx, &pubsubpb.DeleteSubscriptionRequest{Subscription: c.subscription}))
	must(c.publisher.DeleteTopic(s.ctx, &pubsubpb.DeleteTopicRequest{Topic: c.topic}))
	s.expectSpaceBack(p)
}

const largestPayload, memoryBudgetMiB = 9_900_000, 600

func (s *session) memoryWithHungPushes() {
	release := make(chan struct{})
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer hung.Close()
	working := s.startPeer(peerEndpoint)
	defer working.discard()
	p := s.startEmulator("--subscription-quota", "0")
	defer p.discard()
	defer close(release)
	c := p.google(project, "hung", largestPayload).withTopic(&pubsubpb.Topic{})
	defer c.close()
	c.addSubscriptions(50, &pubsubpb.PushConfig{PushEndpoint: hung.URL})
	other := p.special(largestPayload, object{"pushConfig": object{"pushEndpoint": working.url()}})
	defer other.close()

	s.recordAtMost("peak memory, two of 9.9 MB to 50 hung receivers", p.peakMiB(func() {
		c.publish(0, 1)
		c.publish(1, 1)
		time.Sleep(500 * time.Millisecond)
		s.recordAtMost("a push of 9.9 MB to a working receiver meanwhile", timed(func() {
			other.publish(0, 1)
			p.awaitBacklog(other.id, 0)
		}), 500, "ms")
		time.Sleep(4 * time.Second)
	}), memoryBudgetMiB, "MiB")
}

func (s *session) memoryWithLargePublishes() {
	const publishers = 60
	p := s.startEmulator()
	defer p.discard()
	first := p.plain(largestPayload)
	defer first.close()
	publishAtOnce := func() {
		shareCount(publishers, publishers, func(n int) {
			c := p.google(project, first.id, 0) // Each has its own connection.
			defer c.close()
			c.payload = first.payload
			c.publish(n, 1)
		})
	}
	peak := p.peakMiB(func() { s.record("all 60", timed(publishAtOnce), "ms") })
	s.recordAtMost("peak memory, 60 of 9.9 MB at once", peak, memoryBudgetMiB, "MiB")
}
