// Command bench measures the emulator beside its peers, each server in a process
// of its own, and prints the results against the targets. It runs on Linux.
//
// It is a module of its own, so that the peers stay out of the product's
// dependencies.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// session is one run of the benchmark.
type session struct {
	ctx     context.Context
	scratch string
	// span is how long a time-boxed load runs.
	span  time.Duration
	quick bool
	// profiles, if set, is the folder for each emulator process's profiles.
	profiles string
	emulator string // the binary
	// under is a command that each emulator is started through.
	under []string
	// figure and round say what is being measured. Rounds count from 0.
	figure string
	round  int
	report report
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s := &session{}
	only := flag.String("only", "", "the groups and figures to measure, with commas:\n"+catalog(figures()))
	rounds := flag.Int("rounds", 0,
		"how often each figure is measured (default 10 for most ratios, 60 with -against, and 1 for a long figure)")
	flag.DurationVar(&s.span, "span", 1200*time.Millisecond, "how long each time-boxed load runs")
	flag.BoolVar(&s.quick, "quick", false, "leave out every peer but the two relays")
	flag.StringVar(&s.profiles, "profiles", "",
		"a folder, by its absolute path, for CPU and heap profiles of each emulator and transform worker")
	against := flag.String("against", "", "another build of the emulator, by its absolute path: "+
		"compare the shapes and transforms that -only names (default batch) with it")
	flag.StringVar(&s.emulator, "emulator", "", "a build of the emulator, by its absolute path, to measure instead of this tree's")
	under := flag.String("under", "", "a command that sets limits and then executes its arguments, to start each emulator with")
	peer := flag.String("serve", "", "be this peer; the benchmark passes it to itself")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *peer != "" {
		servePeer(ctx, *peer, flag.Arg(0))
		return nil
	}
	if *rounds < 0 || s.span <= 0 {
		return fmt.Errorf("-rounds is %d and -span is %s; both must be positive", *rounds, s.span)
	}
	available := figures()
	if *against != "" {
		available = comparisons(*against)
		*only = cmp.Or(*only, "batch")
	}
	chosen, err := choose(available, *only)
	if err != nil {
		return err
	}
	s.ctx = ctx
	s.scratch = must(os.MkdirTemp("", "pubsub-bench-"))
	defer os.RemoveAll(s.scratch)
	s.under = strings.Fields(*under)
	if s.emulator == "" {
		s.emulator = s.buildEmulator()
	}
	var failed []string
	for _, f := range chosen {
		if ctx.Err() != nil || !s.measure(f, cmp.Or(*rounds, f.rounds)) {
			failed = append(failed, f.name)
		}
	}
	s.report.print(os.Stdout)
	if failed != nil {
		return fmt.Errorf("these figures did not finish: %v", failed)
	}
	return nil
}

// measure survives a figure that fails, so that the others are still reported.
func (s *session) measure(f figure, rounds int) (finished bool) {
	defer func(began time.Time) {
		if cause := recover(); cause != nil {
			log.Printf("%s failed: %v\n%s", f.name, cause, debug.Stack())
		}
		log.Printf("%s took %.0f s", f.name, time.Since(began).Seconds())
	}(time.Now())
	s.figure = f.name
	for s.round = range rounds {
		f.run(s)
	}
	return true
}

// check panics, so that the deferred calls stop the servers and remove their data.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
