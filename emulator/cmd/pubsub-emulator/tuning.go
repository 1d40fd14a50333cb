package main

import (
	"context"
	"os"
	"runtime"

	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
)

// These settings affect the whole process, so the binary sets them and package
// emulator does not.

// gRPC clears each buffer that it takes from its pool, and by default has no size
// between 32 KiB and 1 MiB, where most batches fall. It allows the change only
// during initialization.
func init() {
	pool, err := mem.NewBinaryTieredBufferPool(8, 11, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22)
	if err != nil {
		panic(err)
	}
	experimental.SetDefaultBufferPool(pool)
}

// tuneRuntime tunes the Go runtime until the returned function is called.
func tuneRuntime() (release func()) {
	// A commit spends most of its time in system calls. With a scheduler slot for
	// each of only two cores, it then waits for one again after every call.
	const leastSlots = 4
	ctx, stop := context.WithCancel(context.Background())
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(leastSlots, runtime.GOMAXPROCS(0)))
		tuneThreads(ctx)
	}
	// Payloads pass through quickly while little stays live, so the collector would
	// run hundreds of times a second. The ballast is never touched, and so takes no
	// memory itself.
	ballast := make([]byte, 64<<20)
	return func() {
		stop()
		runtime.KeepAlive(ballast)
	}
}
