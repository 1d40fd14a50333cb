package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
)

// These figures say what many streams cost in memory.

// recordPeak records how long some work takes, and holds its memory to a target.
func (s *session) recordPeak(p *process, name string, targetMiB float64, work func()) {
	peak := p.peakMiB(func() { s.record("time, "+name, timed(work), "ms") })
	s.recordAtMost("peak memory, "+name, peak, targetMiB, "MiB")
}

// fannedOut measures on a new emulator with one topic. Its subscriptions are numbered from 0.
func (s *session) fannedOut(subscriptions, bytes int, measure func(*googleClient)) {
	p := s.startEmulator()
	defer p.discard()
	c := p.google(project, "fanned", bytes).withTopic(&pubsubpb.Topic{})
	defer c.close()
	c.addSubscriptions(subscriptions, nil)
	measure(c)
}

// openStreams opens a stream on each numbered subscription, spread over some connections.
// It returns once the emulator has accepted them all.
func (c *googleClient) openStreams(count, connections int) (streams []pubsubpb.Subscriber_StreamingPullClient, end func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	clients := make([]*googleClient, connections)
	for i := range clients {
		clients[i] = c.google(project, c.id, 0)
	}
	streams = make([]pubsubpb.Subscriber_StreamingPullClient, count)
	shareCount(16, count, func(n int) {
		streams[n] = must(clients[n%connections].subscriber.StreamingPull(ctx))
		check(streams[n].Send(&pubsubpb.StreamingPullRequest{Subscription: c.subscription + strconv.Itoa(n), StreamAckDeadlineSeconds: 600}))
		must(streams[n].Header())
	})
	return streams, func() {
		cancel()
		for _, client := range clients {
			client.close()
		}
	}
}

func (s *session) memoryWithNodeClients() {
	const subscriptions = 30
	for _, b := range []backlog{{2000, 10_000}, {20, 1_000_000}} {
		s.fannedOut(subscriptions, b.bytes, func(c *googleClient) {
			traffic{publishers: 1, batch: b.messages / 20}.fill(c, b.messages)
			node := command("node", filepath.Join(root, "internal/dev/clienttest/google/drain.js"), strconv.Itoa(b.messages))
			for n := range subscriptions {
				node.Args = append(node.Args, c.subscription+strconv.Itoa(n))
			}
			node.Env = append(node.Env, "PUBSUB_EMULATOR_HOST="+c.address, "METADATA_SERVER_DETECTION=none")
			s.recordPeak(c.process, "30 Node clients drain "+b.String(), 250, func() { check(node.Run()) })
		})
	}
}

func (s *session) memoryWithBusyStreams() {
	const subscriptions = 1000
	for _, b := range []backlog{{1000, 1000}, {1, 1_000_000}} {
		s.fannedOut(subscriptions, b.bytes, func(c *googleClient) {
			streams, end := c.openStreams(subscriptions, subscriptions)
			defer end()
			s.recordPeak(c.process, "1,000 streams get "+b.String(), 300, func() {
				c.publish(0, b.messages)
				shareCount(subscriptions, subscriptions, func(n int) {
					takeAll(b.messages, func(int) int {
						received := must(streams[n].Recv()).ReceivedMessages
						check(streams[n].Send(&pubsubpb.StreamingPullRequest{AckIds: ackIDs(received)}))
						return len(received)
					})
				})
			})
		})
	}
}

func (s *session) memoryWithIdleStreams() {
	const subscriptions = 10_000
	s.fannedOut(subscriptions, 0, func(c *googleClient) {
		s.recordPeak(c.process, "10,000 idle streams", 300, func() {
			_, end := c.openStreams(subscriptions, 100)
			time.Sleep(2 * time.Second)
			end()
			time.Sleep(2 * time.Second) // Their end may take more than their life.
		})
	})
}

// memoryWithStalledStreams has streams that are never read, and one that is.
func (s *session) memoryWithStalledStreams() {
	const subscriptions = 200
	for _, b := range []backlog{{2000, 10_000}, {20, 1_000_000}} {
		s.fannedOut(subscriptions, b.bytes, func(c *googleClient) {
			traffic{publishers: 1, batch: b.messages / 20}.fill(c, b.messages)
			name := fmt.Sprintf("%d stalled streams with %s", subscriptions, b)
			s.recordAtMost("peak memory, "+name, c.peakMiB(func() {
				_, end := c.openStreams(subscriptions, 20)
				defer end()
				time.Sleep(8 * time.Second)
				s.record("as much through another topic, beside "+name, timed(func() { c.relay(b) }), "ms")
			}), 400, "MiB")
		})
	}
}

// relay passes a backlog through a new topic and its stream.
func (p *process) relay(b backlog) {
	c := p.plain(b.bytes)
	defer c.close()
	var arrived atomic.Int64
	streaming(c, func(count int) { arrived.Add(int64(count)) }, func() {
		traffic{publishers: 1, batch: b.messages / 20}.fill(c, b.messages)
		if !holdsWithin(2*time.Minute, func() bool { return arrived.Load() >= int64(b.messages) }) {
			panic("messages that were published do not arrive")
		}
	})
}
