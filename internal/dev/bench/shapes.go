package main

import "time"

// shape is a load that runs alike on the emulator and on each peer.
type shape struct {
	name    string
	traffic traffic
	load    func(traffic, client, time.Duration) float64
	unit    string
	// targets measures whatever else the shape is held to, and gives its verdicts.
	targets func(*session, shape, results)
}

// results are a shape's medians on the servers that every run measures.
type results struct{ emulator, ephemeral, durableRelay, relay float64 }

func shapes() []shape {
	return []shape{
		{"batch", batches, traffic.flow, rate, batchTargets},
		{"batch-100b", traffic{4, 100, 100}, traffic.flow, rate, batchTargets},
		{"single", oneAtATime, traffic.flow, rate, rateTargets},
		{"single-16", traffic{16, 1, 1024}, traffic.flow, rate, rateTargets},
		{"megabyte", traffic{4, 1, 1_000_000}, traffic.flow, rate, rateTargets},
		{"pull-one", batches, traffic.pullOneByOne, rate, rateTargets},
		{"latency", oneAtATime, traffic.latency, "µs", latencyTargets},
	}
}

// on runs the shape on a fresh server, which it then discards. The subscription
// has the settings, if there are any.
func (sh shape) on(s *session, p *process, settings object) float64 {
	defer p.discard()
	if settings != nil {
		return sh.with(s, p.special(sh.traffic.bytes, settings))
	}
	return sh.with(s, p.plain(sh.traffic.bytes))
}

func (sh shape) with(s *session, c client) float64 {
	defer c.close()
	return sh.load(sh.traffic, c, s.span)
}

func (sh shape) onJetStream(s *session, peer string) float64 {
	p := s.startPeer(peer)
	defer p.discard()
	return s.record(peer, sh.with(s, p.nats(sh.traffic.bytes)), sh.unit)
}

// besidePeers has the servers take turns, so that a slow spell of the machine
// falls on all alike.
func (sh shape) besidePeers(s *session) {
	on := func(name string, p *process) float64 { return s.record(name, sh.on(s, p, nil), sh.unit) }
	sh.targets(s, sh, results{
		emulator: on("emulator", s.startEmulator()), durableRelay: on(peerDurableRelay, s.startPeer(peerDurableRelay)),
		ephemeral: on("emulator --ephemeral", s.startEmulator("--ephemeral")), relay: on(peerRelay, s.startPeer(peerRelay)),
	})
	// A peer that no target needs is run once.
	for _, peer := range []string{peerJetStreamSync, peerJetStream} {
		if !s.quick && s.report.samples[s.qualified(peer)] == nil {
			sh.onJetStream(s, peer)
		}
	}
}

func rateTargets(s *session, _ shape, r results) {
	s.atLeast("emulator ÷ durable relay", r.emulator/r.durableRelay, 0.85, "×")
	s.atLeast("--ephemeral ÷ relay", r.ephemeral/r.relay, 0.75, "×")
}

func batchTargets(s *session, sh shape, r results) {
	rateTargets(s, sh, r)
	if !s.quick {
		s.atLeast("emulator ÷ "+peerJetStream, r.emulator/sh.onJetStream(s, peerJetStream), 2.5, "×")
	}
}

func latencyTargets(s *session, sh shape, r results) {
	s.atMost("emulator ÷ durable relay", r.emulator/r.durableRelay, 1.2, "×")
	if !s.quick {
		s.atMost("emulator ÷ "+peerJetStreamSync, r.emulator/sh.onJetStream(s, peerJetStreamSync), 1, "×")
	}
	leasing := s.record(peerLeasingRelay, sh.on(s, s.startPeer(peerLeasingRelay), nil), sh.unit)
	with := func(name string, settings object) {
		latency := s.record("emulator, "+name, sh.on(s, s.startEmulator(), settings), sh.unit)
		s.atMost(name+" ÷ plain", latency/r.emulator, 1.3, "×")
		s.atMost(name+" ÷ "+peerLeasingRelay, latency/leasing, 1.2, "×")
	}
	with("exactly-once", object{"enableExactlyOnceDelivery": true})
	with("a limit on attempts", object{"maxDeliveryAttempt": 5})
}
