package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// process is a running server.
type process struct {
	// ctx is the session's, for the calls that the benchmark makes to the server.
	ctx     context.Context
	command *exec.Cmd
	// profile is the prefix of its profiles, if it writes any.
	profile string
	address string
	dir     string
	// startup is the time from its launch until it said that it was ready.
	startup time.Duration
}

// command prepares a program that ends with the benchmark, and gets none of the
// developer's settings for the emulator, S3 or Terraform.
func command(program string, arguments ...string) *exec.Cmd {
	c := exec.Command(program, arguments...)
	c.Stderr = os.Stderr
	c.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	c.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		family, _, _ := strings.Cut(entry, "_")
		return family == "PUBSUB" || family == "AWS" || family == "TF"
	})
	c.Env = append(c.Env, "AWS_REGION=us-east-1", "CHECKPOINT_DISABLE=1")
	return c
}

// launch waits for the first line of output, which ends with the address.
func (s *session) launch(c *exec.Cmd, dir, profile string) *process {
	output := must(c.StdoutPipe())
	began := time.Now()
	check(c.Start())
	words := strings.Fields(must(bufio.NewReader(output).ReadString('\n')))
	return &process{
		ctx: s.ctx, command: c, dir: dir, profile: profile,
		startup: time.Since(began), address: strings.TrimPrefix(words[len(words)-1], "http://"),
	}
}

func (s *session) newFolder() string { return must(os.MkdirTemp(s.scratch, "")) }

func (s *session) startPeer(name string) *process {
	dir := s.newFolder()
	return s.launch(command(must(os.Executable()), "-serve", name, dir), dir, "")
}

func (s *session) startEmulator(flags ...string) *process {
	return s.startBinary(s.emulator, s.newFolder(), flags...)
}

func (s *session) startBinary(binary, dir string, flags ...string) *process {
	words := slices.Concat(s.under, []string{binary, "serve", "--host-port", "127.0.0.1:0", "--data-dir", dir}, flags)
	c := command(words[0], words[1:]...)
	profile := ""
	if s.profiles != "" && binary == s.emulator {
		profile = s.beginProfile(flags)
		c.Env = append(c.Env, "BENCH_PROFILE="+profile)
	}
	return s.launch(c, dir, profile)
}

// stop ends the process, if it still runs, and keeps its data.
func (p *process) stop() {
	if p.command.ProcessState != nil {
		return
	}
	defer func() {
		check(p.command.Process.Signal(syscall.SIGTERM))
		check(p.command.Wait())
	}()
	if p.profile != "" {
		endProfile(p.profile)
	}
}

// discard ends the process and removes its data. The sync keeps what it wrote
// from slowing the next server's fsync.
func (p *process) discard() {
	p.stop()
	check(os.RemoveAll(p.dir))
	syscall.Sync()
}

func (p *process) url() string { return "http://" + p.address }
