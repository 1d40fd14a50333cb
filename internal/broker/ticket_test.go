package broker

import "testing"

func FuzzAckID(f *testing.F) {
	f.Add(uint64(1), uint64(1)<<62, uint64(0), uint64(7), "")
	f.Add(uint64(300), uint64(0), ^uint64(0), uint64(1), "AA")
	f.Fuzz(func(t *testing.T, subscriptionID, epoch, sequence, nonce uint64, junk string) {
		want := ticket{epoch: epoch, sequence: sequence, nonce: nonce}
		ackID := want.encode(subscriptionID)
		if gotID, got, ok := decodeTicket(ackID); !ok || gotID != subscriptionID || got != want {
			t.Errorf("%q reads as %d, %+v, %t; want %d, %+v", ackID, gotID, got, ok, subscriptionID, want)
		}
		if gotID, got, ok := decodeTicket(ackID + junk); ok && (gotID != subscriptionID || got != want) {
			t.Errorf("%q with %q after it names another lease: %d, %+v", ackID, junk, gotID, got)
		}
	})
}
