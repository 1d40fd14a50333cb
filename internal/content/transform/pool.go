package transform

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	maxWorkers = 8
	// workersPerFunction keeps a runaway function, however many messages wait for
	// it, from taking the workers that other functions need.
	workersPerFunction = 2
	// silenceLimit ends a worker that neither answers nor uses processor time,
	// such as a suspended one. It is far beyond any delay that load explains.
	silenceLimit = time.Minute
)

// pool starts workers as they are needed and keeps them for reuse.
type pool struct {
	closed context.Context
	cancel context.CancelFunc
	slots  chan struct{}
	calls  sync.WaitGroup

	mu     sync.Mutex // guards idle and shares, and orders calls.Add before closing
	idle   []*process
	shares map[spec.Transform]*share
}

// share holds one function's share of the workers, for as long as it has users.
type share struct {
	slots chan struct{}
	users int
}

func newPool() *pool {
	closed, cancel := context.WithCancel(context.Background())
	// A small container gets fewer, but one more than a runaway function can take.
	workers := max(workersPerFunction+1, container.MemoryLimit().Scale(maxWorkers))
	return &pool{closed: closed, cancel: cancel, slots: make(chan struct{}, workers), shares: map[spec.Transform]*share{}}
}

// run returns the outcomes of the first messages of a job, at least one. It returns an
// error only for failures that the function did not cause.
func (p *pool) run(caller context.Context, j job) ([]outcome, error) {
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()

	result, err := p.runInShare(ctx, j)
	switch {
	case err == nil:
		return result, nil
	case caller.Err() != nil:
		return nil, spec.Errorf(spec.Canceled, "the transform %.100q was cut short: %v", j.Transform.FunctionName, caller.Err())
	case p.closed.Err() != nil:
		return nil, spec.Errorf(spec.Unavailable, "the emulator is stopping")
	}
	return nil, spec.Errorf(spec.Unavailable, "the transform %.100q could not be run: %v", j.Transform.FunctionName, err)
}

func (p *pool) runInShare(ctx context.Context, j job) ([]outcome, error) {
	own, err := p.enter(j.Transform)
	if err != nil {
		return nil, err
	}
	defer p.leave(j.Transform, own)
	for _, slots := range []chan struct{}{own.slots, p.slots} {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	for ctx.Err() == nil {
		worker, reused, err := p.take()
		if err != nil {
			return nil, err
		}
		result, err := worker.exchange(ctx, j)
		p.keep(worker)
		switch {
		case errors.Is(err, errCrashedInBatch):
			j.Messages = j.Messages[:1]
		case err == nil || !reused: // A worker may have been killed from outside while it was idle.
			return result, err
		}
	}
	return nil, ctx.Err()
}

func (p *pool) enter(function spec.Transform) (*share, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.closed.Err(); err != nil {
		return nil, err
	}
	p.calls.Add(1)
	if p.shares[function] == nil {
		p.shares[function] = &share{slots: make(chan struct{}, workersPerFunction)}
	}
	p.shares[function].users++
	return p.shares[function], nil
}

func (p *pool) leave(function spec.Transform, own *share) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own.users--
	if own.users == 0 {
		delete(p.shares, function)
	}
	p.calls.Done()
}

func (p *pool) take() (worker *process, reused bool, err error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		worker = p.idle[last]
		p.idle = p.idle[:last]
	}
	p.mu.Unlock()
	if worker != nil {
		return worker, true, nil
	}
	worker, err = startProcess()
	return worker, false, err
}

func (p *pool) keep(worker *process) {
	if worker.ended() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
}

func (p *pool) close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.calls.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, worker := range p.idle {
		worker.end()
	}
	p.idle = nil
}
