package main

import (
	"context"
	"syscall"
	"time"

	"kernel.org/pub/linux/libs/security/libcap/psx"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slots"
)

// timerSlack is how late the kernel may end a timed sleep. With its default of 50 µs, the
// runtime's monitor wakes three times for each short publish, and moves the work to another
// thread in the middle of its sync. That costs the publish a fifth of its time.
const timerSlack = 500 * time.Microsecond

// tuneThreads keeps idle threads from waking for nothing.
func tuneThreads(ctx context.Context) {
	// Only a thread itself may set its slack, and psx has them all do so. A sandbox that
	// refuses leaves the emulator a little slower.
	_, _, _ = psx.Syscall3(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
	go slots.Govern(ctx)
}
