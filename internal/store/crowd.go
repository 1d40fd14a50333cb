package store

import (
	"runtime"
	"time"
)

// crowd notices commits that follow each other so closely that they could have shared a sync.
type crowd struct {
	// closeUntil is half the last commit's length after its end.
	closeUntil time.Time
	wasClose   bool
}

// gather runs a commit. In a crowd it first lets the calls that are ready to run join the queue.
func (c *crowd) gather(commit func()) {
	began := time.Now()
	isClose := began.Before(c.closeUntil)
	if isClose || c.wasClose {
		runtime.Gosched()
		began = time.Now()
	}
	commit()
	c.closeUntil, c.wasClose = began.Add(time.Since(began)*3/2), isClose
}
