package main

import (
	"syscall"
	"testing"

	"kernel.org/pub/linux/libs/security/libcap/psx"
)

func TestEveryThreadGetsTheTimerSlack(t *testing.T) {
	tuneThreads(t.Context())
	// psx ends the process if the threads' answers differ.
	if slack, _, errno := psx.Syscall3(syscall.SYS_PRCTL, syscall.PR_GET_TIMERSLACK, 0, 0); slack != uintptr(timerSlack) || errno != 0 {
		t.Errorf("the slack is %d ns (error %d), want %v", slack, errno, timerSlack)
	}
}
