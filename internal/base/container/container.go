// Package container says how much memory the process may use, and sizes things by that.
package container

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Memory is a limit in bytes. Zero is none.
type Memory int64

const (
	// From ample on, nothing is scaled down. Below least, nothing is scaled further.
	ample Memory = 1 << 30
	least        = ample / 8
)

// Scale returns a size, or its part that suits a limit below 1 GiB.
func (m Memory) Scale(bytes int64) int64 {
	if m == 0 || m >= ample {
		return bytes
	}
	return bytes * int64(max(m, least)) / int64(ample)
}

// MemoryLimit returns the lower of the cgroup's limit and the Go runtime's, which GOMEMLIMIT
// sets. It reads them once.
func MemoryLimit() Memory { return memoryLimit() }

var memoryLimit = sync.OnceValue(func() Memory {
	limit := debug.SetMemoryLimit(-1)
	// An error means that there is no cgroup, no limit, or no way to tell.
	if ofCgroup, err := memlimit.FromCgroup(); err == nil && ofCgroup < uint64(limit) {
		limit = int64(ofCgroup)
	}
	if limit == math.MaxInt64 {
		return 0
	}
	return Memory(limit)
})
