package jsonbytes

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxHeldBytes is how much of a reply is held back, to be sent at once and with its length.
const maxHeldBytes = 2 << 20

var (
	plain       = json.JoinOptions(lenient, jsontext.EscapeForHTML(false))
	heldBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Reply answers with what encoding/json's Encoder would write, but leaves HTML unescaped. A large
// reply is sent as it is encoded, and so is never whole in memory.
func Reply(w http.ResponseWriter, status int, value any) error {
	r := &reply{to: w, status: status, held: heldBuffers.Get().(*bytes.Buffer)}
	defer heldBuffers.Put(r.held)
	r.held.Reset()
	if err := json.MarshalEncode(jsontext.NewEncoder(r, plain), value); err != nil {
		return err
	}
	if !r.begun {
		w.Header().Set("Content-Length", strconv.Itoa(r.held.Len()))
	}
	return r.begin()
}

type reply struct {
	to     http.ResponseWriter
	status int
	held   *bytes.Buffer
	begun  bool
}

func (r *reply) Write(text []byte) (int, error) {
	if !r.begun && r.held.Len()+len(text) <= maxHeldBytes {
		return r.held.Write(text)
	}
	if err := r.begin(); err != nil {
		return 0, err
	}
	return r.to.Write(text)
}

// begin sends the status and what was held back, once.
func (r *reply) begin() error {
	if r.begun {
		return nil
	}
	r.begun = true
	r.to.WriteHeader(r.status)
	_, err := r.held.WriteTo(r.to)
	return err
}
