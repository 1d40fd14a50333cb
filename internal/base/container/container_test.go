package container_test

import (
	"runtime/debug"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
)

func TestSizesShrinkOnlyBetweenTwoLimits(t *testing.T) {
	for memory, want := range map[container.Memory]int64{0: 64, 8 << 30: 64, 1 << 30: 64, 512 << 20: 32, 256 << 20: 16, 128 << 20: 8, 1 << 20: 8} {
		if got := memory.Scale(64); got != want {
			t.Errorf("a limit of %d scales 64 to %d, want %d", memory, got, want)
		}
	}
}

func TestTheRuntimesLimitCounts(t *testing.T) {
	const limit = 100 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	if got := container.MemoryLimit(); got != limit {
		t.Errorf("the limit is %d, want %d", got, limit)
	}
}
