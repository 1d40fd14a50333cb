package main

import (
	"fmt"
	"net/http"
)

// protocol reaches a gRPC client's topic in its own way.
type protocol func(*googleClient) puller

func overGRPC(c *googleClient) puller       { return c }
func overNativeREST(c *googleClient) puller { return c.rest(nativeAPI, "/") }
func overGoogleREST(c *googleClient) puller { return c.rest(googleAPI, ":") }
func overRocketMQ(c *googleClient) puller   { return c.rocketMQ() }

// RocketMQ hands out at most 32 messages at a time.
var smallTrip, largeTrip = backlog{1, 100}, backlog{32, 30_000}

// roundTrip has one caller publish a batch, pull it and ack it, over and over.
func (s *session) roundTrip(name string, over protocol, b backlog) measurement {
	return s.measuring(name, plainOf(b.bytes), func(google *googleClient) float64 {
		c := over(google)
		return typicalTime(s.span, func() {
			c.publish(0, b.messages)
			drain(c, b.messages)
		})
	})
}

func roundTrips(over protocol) func(*session) {
	return func(s *session) {
		for _, b := range []backlog{smallTrip, largeTrip} {
			s.inTurns("ms", s.roundTrip("publish, pull and ack "+b.String(), over, b))
		}
	}
}

func (s *session) restBesideGRPC() {
	native := s.roundTrip("native REST", overNativeREST, largeTrip)
	google := s.roundTrip("Google REST", overGoogleREST, largeTrip)
	grpc := s.roundTrip("gRPC", overGRPC, largeTrip)
	s.inTurns("ms", native, grpc, google)
	s.ratioAtMost(native.name, grpc.name, 2)
	s.ratioAtMost(google.name, grpc.name, 2)
}

// smqTimes times publishes and signed pushes apart, since SMQ's topics have no pull.
func (s *session) smqTimes() {
	for _, bytes := range []int{100, 60_000} {
		s.record(fmt.Sprintf("publish %d bytes", bytes), s.onEmulator(plainOf(bytes), func(c *googleClient) float64 {
			body := fmt.Appendf(nil, "<Message><MessageBody>%s</MessageBody></Message>", c.payload)
			return typicalTime(s.span, func() { c.send(http.MethodPost, "/topics/"+c.id+"/messages", "text/xml", body) })
		}), "ms")
	}
	receiver := s.startPeer(peerEndpoint)
	defer receiver.discard()
	for _, b := range []backlog{{1000, 100}, {500, 60_000}} {
		s.record("push of "+b.String(), s.deliver(b, pushTo(receiver, "smq_xml")), rate)
	}
}
