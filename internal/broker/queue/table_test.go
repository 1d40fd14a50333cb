package queue

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

func emptyQueue() *Queue {
	return New(World{}, &spec.Subscription{}, false, store.NewProgress(store.Cursor{}), 0)
}

func TestDeliveryHoldsNoPointer(t *testing.T) {
	for field := range reflect.TypeFor[delivery]().Fields() {
		if field.Type.Kind() > reflect.Complex128 {
			t.Errorf("%s is a %s", field.Name, field.Type)
		}
	}
}

func TestEndedLeasesLeaveNothingBehindOneThatRuns(t *testing.T) {
	q := emptyQueue()
	q.arm(q.deliveries.add(0), 1, 0)
	for sequence := uint64(1); sequence < 10_000; sequence++ {
		d := q.deliveries.add(sequence)
		q.arm(d, int64(sequence)+1, 0)
		q.forget(d, true)
	}
	if d, _ := q.nextDue(); d.sequence != 0 || len(q.timers) > 100 || len(q.deliveries.pages) > 2 {
		t.Errorf("message %d is next, with %d timers and %d pages", d.sequence, len(q.timers), len(q.deliveries.pages))
	}
}

func TestTimersAndOffersAgainstPlainCollections(t *testing.T) {
	q, dues, listed, random := emptyQueue(), map[uint64]int64{}, []uint64{}, rand.New(rand.NewPCG(1, 1))
	for step := range 20_000 {
		sequence := random.Uint64N(3 * pageSize)
		d := q.deliveries.get(sequence)
		if d == nil {
			d = q.deliveries.add(sequence)
		}
		q.detach(d)
		delete(dues, sequence)
		listed = slices.DeleteFunc(listed, func(other uint64) bool { return other == sequence })
		switch random.IntN(4) {
		case 0:
			dues[sequence] = 1 + random.Int64N(4)
			q.arm(d, dues[sequence], 0)
		case 1:
			q.listFor(0, d)
			listed = append(listed, sequence)
		default:
			q.forget(d, true)
		}
		earliest := slices.Min(append(slices.Collect(maps.Values(dues)), schedule.Never))
		if d, due := q.nextDue(); due != earliest || (d != nil && dues[d.sequence] != due) {
			t.Fatalf("step %d: %+v is next, at %d; the timers are %v", step, d, due, dues)
		}
		got := []uint64{}
		for sequence := q.again.first; len(got) < q.again.count; sequence = q.deliveries.get(sequence).next {
			got = append(got, sequence)
		}
		if !slices.Equal(got, listed) {
			t.Fatalf("step %d: %v are on offer, want %v", step, got, listed)
		}
	}
}
