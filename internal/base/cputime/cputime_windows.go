package cputime

import (
	"syscall"
	"time"
)

// Used is how long this process has run on a processor.
func Used() time.Duration {
	// Neither call fails for the current process.
	self, _ := syscall.GetCurrentProcess()
	var created, exited, kernel, user syscall.Filetime
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user)
	return span(kernel) + span(user)
}

// span reads a Filetime that holds a length of time, in units of 100 ns.
func span(t syscall.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 + time.Duration(t.LowDateTime)) * 100
}
