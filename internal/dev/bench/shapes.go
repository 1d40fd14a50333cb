package main

import (
	"slices"
	"time"
)

// shape is a load that runs alike on the emulator and on each peer.
type shape struct {
	name    string
	traffic traffic
	load    func(traffic, client, time.Duration) float64
	unit    string
	targets []ratioTarget
}

// ratioTarget is the least that one server's rate may be of another's, or the most for a time.
type ratioTarget struct {
	above, below string
	ratio        float64
}

// The ways in which the emulator runs beside its peers.
const (
	byDefault       = "emulator"
	ephemeral       = "--ephemeral"
	exactlyOnce     = "exactly-once"
	limitedAttempts = "a limit on attempts"
)

func shapes() []shape {
	rates := func(more ...ratioTarget) []ratioTarget {
		return append([]ratioTarget{{byDefault, peerDurableRelay, 0.85}, {ephemeral, peerRelay, 0.75}}, more...)
	}
	return []shape{
		{"batch", batches, traffic.flow, rate, rates(ratioTarget{byDefault, peerJetStream, 2.5})},
		{"batch-100b", traffic{4, 100, 100}, traffic.flow, rate, rates(ratioTarget{byDefault, peerJetStream, 2.5})},
		{"single", oneAtATime, traffic.flow, rate, rates(ratioTarget{byDefault, peerJetStreamSync, 1})},
		{"single-16", traffic{16, 1, 1024}, traffic.flow, rate, rates()},
		{"megabyte", traffic{4, 1, 1_000_000}, traffic.flow, rate, rates()},
		{"pull-one", batches, traffic.pullOneByOne, rate, rates()},
		{"latency", oneAtATime, traffic.latency, "µs", []ratioTarget{
			{byDefault, peerDurableRelay, 1.2},
			{byDefault, peerJetStreamSync, 1},
			{exactlyOnce, byDefault, 1.3},
			{limitedAttempts, byDefault, 1.3},
			{exactlyOnce, peerLeasingRelay, 1.2},
			{limitedAttempts, peerLeasingRelay, 1.2},
		}},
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

func (sh shape) onServer(s *session, name string) float64 {
	switch name {
	case byDefault:
		return sh.on(s, s.startEmulator(), nil)
	case ephemeral:
		return sh.on(s, s.startEmulator("--ephemeral"), nil)
	case exactlyOnce:
		return sh.on(s, s.startEmulator(), object{"enableExactlyOnceDelivery": true})
	case limitedAttempts:
		return sh.on(s, s.startEmulator(), object{"maxDeliveryAttempt": 5})
	case peerJetStream, peerJetStreamSync:
		p := s.startPeer(name)
		defer p.discard()
		return sh.with(s, p.nats(sh.traffic.bytes))
	}
	return sh.on(s, s.startPeer(name), nil)
}

// besidePeers measures one round.
func (sh shape) besidePeers(s *session) {
	skipped := func(server string) bool { return s.quick && (server == peerJetStream || server == peerJetStreamSync) }
	var servers []measurement
	add := func(names ...string) {
		for _, name := range names {
			if !skipped(name) && !slices.ContainsFunc(servers, func(m measurement) bool { return m.name == name }) {
				servers = append(servers, measurement{name, func() float64 { return sh.onServer(s, name) }})
			}
		}
	}
	for _, t := range sh.targets {
		add(t.above, t.below)
	}
	if s.round < 3 { // A server that no target names needs fewer runs.
		add(ephemeral, peerRelay, peerJetStreamSync, peerJetStream)
	}
	s.inTurns(sh.unit, servers...)
	judge := s.ratioAtMost
	if sh.unit == rate {
		judge = s.ratioAtLeast
	}
	for _, t := range sh.targets {
		if !skipped(t.below) {
			judge(t.above, t.below, t.ratio)
		}
	}
}
