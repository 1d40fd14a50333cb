// Package child runs a program as if it were this one: it gets the terminal and the signals.
package child

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/mattn/go-isatty"
)

// Run runs a command on this process's input, and returns its exit code.
//
// Terraform stops cleanly at one interrupt and gives up its state at two, so each must arrive
// once. A terminal interrupts every process of its group. So on a terminal the program stays
// in the group and gets its interrupts from there. Otherwise it gets them from here.
func Run(command *exec.Cmd) (int, error) {
	command.Stdin = os.Stdin
	EndWithParent(command)
	passesInterrupts := !isatty.IsTerminal(os.Stdin.Fd()) && leaveGroup(command)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			if received != os.Interrupt || passesInterrupts {
				_ = command.Process.Signal(received) // It may have ended meanwhile.
			}
		case err := <-ended:
			return exitCode(command.ProcessState, err)
		}
	}
}

// exitCode counts a signal as a shell does.
func exitCode(state *os.ProcessState, err error) (int, error) {
	const signalBase = 128
	if state == nil {
		return 0, err
	}
	if status, known := state.Sys().(syscall.WaitStatus); known && status.Signaled() {
		return signalBase + int(status.Signal()), nil
	}
	return state.ExitCode(), nil
}
