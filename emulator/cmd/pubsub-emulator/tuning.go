package main

import (
	"context"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"go.uber.org/automaxprocs/maxprocs"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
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
	ctx, stop := context.WithCancel(context.Background())
	if os.Getenv("GOMAXPROCS") == "" {
		setSlots()
		tuneThreads(ctx)
	}
	ballast := tuneCollector(container.MemoryLimit())
	return func() {
		stop()
		runtime.KeepAlive(ballast)
	}
}

// tuneCollector returns a ballast that the caller keeps alive.
func tuneCollector(memory container.Memory) (ballast []byte) {
	// Payloads pass through quickly while little stays live, so the collector would
	// run hundreds of times a second. The ballast is never touched, and so takes no
	// memory itself. Garbage may grow to a third of it, plus a third of what is live.
	ballast = make([]byte, memory.Scale(192<<20))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(33)
	}
	if memory > 0 && os.Getenv("GOMEMLIMIT") == "" {
		// The rest is for the program's code, the kernel's buffers and the workers of transforms.
		debug.SetMemoryLimit(int64(memory)*3/5 + int64(len(ballast)))
	}
	return ballast
}

// setSlots sets the number of the scheduler's slots.
func setSlots() {
	// A commit spends most of its time in system calls. With a scheduler slot for
	// each of only two cores, it then waits for one again after every call.
	const leastSlots = 4
	slots := max(leastSlots, runtime.GOMAXPROCS(0))
	runtime.GOMAXPROCS(slots)
	// Under a limit on CPU, spare slots would use up the quota, and the kernel would pause them all.
	// Set does nothing without such a limit, or if it cannot read it.
	_, _ = maxprocs.Set(maxprocs.Min(2), maxprocs.RoundQuotaFunc(func(cpus float64) int { return min(slots, int(math.Ceil(cpus))) }))
}
