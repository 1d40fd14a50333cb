package jsonbytes

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// maxReservedBytes bounds what a body is given before any of it has arrived.
const maxReservedBytes = 64 << 10

// Read reads a body to its end. length is the declared one, or -1, and only saves copying.
// The caller has bounded it.
func Read(body io.Reader, length int64) ([]byte, error) {
	if length <= 0 {
		return io.ReadAll(body)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(length, maxReservedBytes)+bytes.MinRead))
	read, err := buffer.ReadFrom(io.LimitReader(body, maxReservedBytes))
	if err == nil && read == maxReservedBytes {
		buffer.Grow(int(max(0, length-read)) + bytes.MinRead)
		_, err = buffer.ReadFrom(body)
	}
	return buffer.Bytes(), err
}

// These are encoding/json's rules, except that an error may leave a value partly filled.
// That saves a pass over the text.
var (
	lenient = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
	strict  = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
)

// Decode accepts what encoding/json's Unmarshal does, in less than half the time.
func Decode(body []byte, into any) error { return json.Unmarshal(body, into, lenient) }

// DecodeStrict is Decode, but refuses a member that has no field.
func DecodeStrict(body []byte, into any) error { return json.Unmarshal(body, into, strict) }

// ValueAt returns the text of the value that holds the byte at an offset and lies within
// depth objects and lists. It returns nil if the body ends or is malformed before that.
func ValueAt(body []byte, offset int64, depth int) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	for {
		next := decoder.PeekKind()
		if decoder.StackDepth() < depth || next == '}' || next == ']' {
			if _, err := decoder.ReadToken(); err != nil {
				return nil
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		if decoder.InputOffset() > offset {
			return value
		}
	}
}
