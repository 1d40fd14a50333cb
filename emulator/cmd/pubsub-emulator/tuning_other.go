//go:build !linux

package main

import "context"

// tuneThreads does nothing: its gain was measured only on Linux.
func tuneThreads(context.Context) {}
