// Package broker is the one entry to the engine. It knows who calls, keeps the catalog of
// resources, and moves the clocks. It knows no HTTP, protobuf or vendor.
//
// The packages under it do not import it:
//
//	flow      topics and subscriptions at work: publishing, leasing, saving and freeing messages
//	queue     one subscription's rules, with no lock, I/O or clock
//	fault     when an injected fault fires
//	job       runs on a schedule, which publish or send requests
//	inspect   search, tail, peek and traces, which change nothing
//	catalog   resources by name, and what a topic demands of a message
//	schedule  a clock, and the jobs that fall due on it
//	clocks    each project's branch of the shared clock
//	trace     typed events, and the files that keep the latest
//	budget    room for payloads in memory
//	msgid     message ids
//
// # Callers
//
// Broker has the calls that only read. Those that act belong to a Client, which names
// its Caller. Each passes through act, which applies the faults that act on calls, and logs it.
//
// # Locks
//
// A project waits for another's slow work only on a topic that both use. Locks are taken
// in this order, and no function releases one that its caller holds.
//
//	Broker.wholeState             one copy or reset of everything at a time
//	a project's lock              changes to its catalog
//	Broker.resetting              shared by those changes; held exclusively while everything is reset
//	flow.Topic.Changing           whatever may need older messages, against the sweep that frees them
//	clocks.Clock.Saving           one commit of a project's clock at a time
//	flow.Engine.Bindings          held exclusively while deleting a schema rewrites its topics
//	job.project.saving            one commit of a project's jobs at a time
//	fault.Fault.Saving            one commit of a fault at a time
//	flow.Engine.exporting         the rounds of exports, against a copy of the state
//	flow.Subscription.forwarding  one move of dead letters at a time
//	flow.Topic.removal            a move of dead letters into the topic, against the removal of its log
//	flow.Subscription.saving      one commit of its progress at a time
//	flow.Subscription.mu          its queue; never held across a commit, a read or a user's code
//
// An advance holds its turn, and a publish the lock of its idempotency key, before any of
// these. Every other mutex, in this package and those under it, guards a few fields.
// Slow checks, such as of a bucket or a transform, run with no lock at all.
//
// # Durability
//
// The catalog and the logs change in memory only after their commit, so a
// message is never delivered before it is durable. A subscription's progress
// changes in memory first and is then saved; the caller is answered after the
// save, and if that fails the queue is reloaded from the disk.
//
// Every error is a *spec.Error, or else a defect of the emulator.
package broker
