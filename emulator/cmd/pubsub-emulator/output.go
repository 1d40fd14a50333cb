package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

// output holds the flag that chooses between people and scripts.
type output struct {
	JSON bool `help:"Print JSON instead of text."`
}

// print writes a result as one line of JSON, or else as text.
func (o output) print(streams stdio, result any, text plain.Table) error {
	if o.JSON {
		encoder := json.NewEncoder(streams.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	return text.Write(streams.out)
}

// remark tells a person something beside the result.
func (s stdio) remark(format string, args ...any) {
	_, _ = fmt.Fprintln(s.err, plain.Printable(fmt.Sprintf(format, args...)))
}

// complain reports an error, which may have several lines.
func (s stdio) complain(err error) {
	for line := range strings.Lines(err.Error()) {
		s.remark("%s: %s", program, strings.TrimSuffix(line, "\n"))
	}
}
