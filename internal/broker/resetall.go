package broker

import (
	"context"
	"errors"
	"slices"
)

// projectsPerCommit lets many projects share a sync, and keeps a commit small enough for the reserve of a full disk.
const projectsPerCommit = 250

// ResetAll resets every project, deletes every key and the trace, takes the shared clock back to wall
// time, and clears each Part. If it fails, calling it again does the rest.
func (c *Client) ResetAll(ctx context.Context) error {
	return c.perform(ctx, call{verb: verbReset}, func() error {
		if c.wholeState.Acquire(ctx, 1) != nil {
			return c.engine.Interruption(ctx)
		}
		defer c.wholeState.Release(1)
		c.resetting.Lock()
		defer c.resetting.Unlock()
		subscriptions := c.engine.Subscriptions.In("")
		for projects := range slices.Chunk(c.Projects(), projectsPerCommit) {
			if err := c.reset(projects...); err != nil {
				return err
			}
		}
		// A caller that gives up must not leave the work half done.
		ctx := c.engine.Life
		for _, s := range subscriptions {
			s.AwaitRound(ctx) // No file or row is written after that.
		}
		for _, t := range c.engine.Logs.All() {
			t.SweepNow(ctx)
		}
		c.schedule.Reset()
		c.schedule.Fire()
		errs := []error{c.engine.Commit(), c.engine.Keys.DeleteAll(), c.clearEvents()}
		for _, part := range c.parts {
			if part.Clear != nil {
				errs = append(errs, part.Clear(ctx))
			}
		}
		return errors.Join(errs...)
	})
}
