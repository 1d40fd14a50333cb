package push

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// A body of up to smallBody bytes stays in memory.
const smallBody = 32 << 10

// stallWait is the wall time for which a request may keep its body in memory.
const stallWait = 100 * time.Millisecond

// body is a request's body. A large one leaves memory if the endpoint is slow: it is
// dropped if it has been sent, and else moved to a temporary file. An endpoint that
// hangs therefore holds no memory that another needs.
type body struct {
	size  int64
	stall *time.Timer

	mu   sync.Mutex
	data []byte
	file *os.File
	sent bool
	// release is called once, when the memory is free.
	release func()
}

func newBody(data []byte, release func()) *body {
	b := &body{size: int64(len(data)), data: data, release: release}
	b.stall = time.AfterFunc(stallWait, b.leaveMemory)
	return b
}

// open returns the body from its start.
func (b *body) open() (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(b, 0, b.size)), nil
}

func (b *body) ReadAt(into []byte, at int64) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.file != nil:
		return b.file.ReadAt(into, at)
	case b.data == nil:
		return 0, errors.New("the endpoint hung up after it had the whole request")
	}
	n := copy(into, b.data[at:])
	b.sent = at+int64(n) == b.size
	return n, nil
}

func (b *body) leaveMemory() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size > smallBody && b.release != nil && (b.sent || b.moveToFile()) {
		b.data = nil
	}
	b.releaseOnce()
}

// moveToFile reports whether it worked. If not, as on a full disk, the body stays in memory.
func (b *body) moveToFile() bool {
	file, err := os.CreateTemp("", "pubsub-push-")
	if err != nil {
		return false
	}
	_ = os.Remove(file.Name()) // Windows refuses, and closeFile removes it there.
	b.file = file
	if _, err := file.Write(b.data); err != nil {
		b.closeFile()
	}
	return b.file != nil
}

func (b *body) closeFile() {
	if b.file != nil {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
		b.file = nil
	}
}

func (b *body) releaseOnce() {
	if b.release != nil {
		b.release()
		b.release = nil
	}
}

// close is called after the request has ended.
func (b *body) close() {
	b.stall.Stop()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closeFile()
	b.releaseOnce()
}
