package budget_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
)

// whole is more than any share.
const whole = 1 << 30

func hasRoom(b *budget.Budget, bytes int64) bool {
	r, room := b.TryOutgoing(context.Background(), bytes)
	r.Release()
	return room
}

func TestCallersWaitTheirTurnButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const large = 10 << 20
		b, began := budget.New(0), time.Now()
		waited := func(bytes int64) (*budget.Reservation, time.Duration) {
			return b.Outgoing(t.Context(), nil, bytes), time.Since(began)
		}
		first, _ := waited(large)
		waited(large)
		waited(large)
		if hasRoom(b, large) {
			t.Error("a fourth large delivery found room")
		}
		b.Incoming(t.Context(), large).Release()
		b.Scanning(t.Context(), nil, large).Release()
		if _, wait := waited(100 << 10); wait != 0 {
			t.Errorf("a publish, a scan and a small delivery waited %s for large ones", wait)
		}
		first.Return(large / 2)
		first.Release()
		if _, wait := waited(large); wait != 0 {
			t.Errorf("room that was given back came after %s", wait)
		}
		if _, wait := waited(whole); wait != 2*time.Second {
			t.Errorf("stalled holders kept the next waiting for %s, want 2s", wait)
		}
	})
}

func TestACrowdHasOnePlaceInLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := budget.New(0), time.Now()
		for range 50 {
			go func() {
				defer b.Outgoing(t.Context(), "crowd", whole).Release()
				time.Sleep(time.Second)
			}()
		}
		synctest.Wait()
		b.Outgoing(t.Context(), "other", whole).Release()
		if wait := time.Since(began); wait != 2*time.Second {
			t.Errorf("another party waited %s, want 2s: for the holder and the first in line", wait)
		}
		time.Sleep(time.Minute)
	})
}

func TestStalledClientsHoldOnlySoMuch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(0)
		hungUp := make(chan context.Context, 10)
		b.SetHangUp(func(call context.Context) { hungUp <- call })
		for range 3 {
			b.Outgoing(t.Context(), nil, whole)
		}
		last, cancel := context.WithCancel(t.Context())
		defer cancel()
		b.Outgoing(last, nil, whole)
		time.Sleep(time.Minute + time.Second)
		if hasRoom(b, 1<<20) || len(hungUp) > 0 {
			t.Errorf("with nobody waiting, the share has room, or %d were disconnected", len(hungUp))
		}
		b.Outgoing(t.Context(), nil, whole).Release()
		if len(hungUp) != 1 || <-hungUp != last {
			t.Error("the client that was in the way was not the one to be disconnected")
		}
	})
}

func TestAnExtensionOutlastsTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(0)
		r := b.Outgoing(t.Context(), nil, whole)
		first, second := r.Extend(), r.Extend()
		ended := r.End()
		first()
		first()
		if hasRoom(b, whole) {
			t.Error("the room came back before the second extension ended")
		}
		second()
		<-ended
		if !hasRoom(b, whole) {
			t.Error("the room did not come back")
		}
	})
}

func TestAnyNumberOfStreamsFit(t *testing.T) {
	for _, memory := range []container.Memory{0, 256 << 20, 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			b := budget.New(memory)
			var held []*budget.Reservation
			for stream := range 10_000 {
				b.SizeBatch(2<<20, func(bytes int64) {
					r, room := b.TryOutgoing(t.Context(), bytes)
					if !room || bytes <= 0 {
						t.Fatalf("with %d bytes of memory, stream %d has no room for its %d bytes", memory, stream, bytes)
					}
					held = append(held, r)
				})
			}
			for _, r := range held {
				r.Release()
			}
			if b.Tight() {
				t.Errorf("with %d bytes of memory, an empty budget is tight", memory)
			}
		})
	}
}
