// Package wakeup tells a goroutine that there may be work, without waiting for it.
package wakeup

// Send wakes whoever waits on a channel. One with room for a value keeps the call for the next to wait.
func Send(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Withdraw takes back a call that nobody has received.
func Withdraw(from <-chan struct{}) {
	select {
	case <-from:
	default:
	}
}
