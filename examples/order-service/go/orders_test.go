//go:build integration

package orders_test

import (
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestADeclinedChargeIsRetriedAfterItsBackoff(t *testing.T) {
	s := newShop(t)
	service := s.serve(1)
	s.publish(placed("A"))
	<-s.charges
	s.Wait(emulatortest.Idle) // The nack has arrived.
	s.Advance(backoff / 2)
	s.Wait(emulatortest.Idle)
	equal(t, "early retries", len(s.charges), 0)
	s.Advance(backoff / 2)
	s.Wait(emulatortest.Drained)
	equal(t, "status", service.Status("A"), "placed")
}

func TestAnOrderThatCannotBeChargedBecomesADeadLetter(t *testing.T) {
	s := newShop(t)
	s.serve(100)
	s.publish(placed("A"))
	for range 5 {
		<-s.charges
		s.Wait(emulatortest.Idle)
		s.Advance(backoff)
	}
	s.Wait(emulatortest.Drained, "billing")
	equal(t, "dead letters", len(s.Published("dead")), 1)
}

func TestADuplicateIsChargedOnce(t *testing.T) {
	s := newShop(t)
	fault := s.Fault(emulatortest.Fault{Effect: "duplicate", Subscription: "billing"})
	s.serve(0)
	s.publish(placed("A"), placed("B"))
	s.Wait(emulatortest.Drained)
	equal(t, "duplicates", fault.Hits(), 2)
	equal(t, "charges", len(s.charges), 2)
}

func TestALateEventDoesNotUndoANewerOne(t *testing.T) {
	s := newShop(t)
	fault := s.Fault(emulatortest.Fault{Effect: "reorder"})
	s.publish(placed("A"), shipped("A")) // Only messages that wait together can be reordered.
	service := s.serve(0)
	s.Wait(emulatortest.Drained)
	equal(t, "shuffles", fault.Hits(), 1)
	equal(t, "status", service.Status("A"), "shipped")
}

func TestARetriedPublishIsChargedOnce(t *testing.T) {
	s := newShop(t)
	s.Fault(emulatortest.Fault{Effect: "publish_lost_reply", Topic: "orders", Times: 1})
	s.serve(0)
	s.publish(placed("A"))
	s.Wait(emulatortest.Drained)
	equal(t, "messages", len(s.Published("orders")), 2)
	equal(t, "charges", len(s.charges), 1)
}

func TestAnOutageLosesNoOrder(t *testing.T) {
	s := newShop(t)
	publishing := s.Fault(emulatortest.Fault{Effect: "outage", Times: 2})
	s.publish(placed("A"))
	receiving := s.Fault(emulatortest.Fault{Effect: "outage", Subscription: "billing", Times: 2})
	s.serve(0)
	s.Wait(emulatortest.Drained)
	equal(t, "failed calls", publishing.Hits()+receiving.Hits(), 4)
	equal(t, "charges", len(s.charges), 1)
}
