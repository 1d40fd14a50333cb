// Package jsonbytes reads, limits, decodes and writes the JSON bodies of the REST APIs.
package jsonbytes

import (
	"bytes"
	"encoding/json"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxTokens is a little more than a publish with the most messages and attributes needs.
const maxTokens = 250_000

// Check refuses a body with more values than any call can use. It leaves syntax
// to the decoder. A size limit cannot do this: a publish may be 10 MB, and decoding
// 9 MB of empty objects allocates a gigabyte or more.
func Check(body []byte) error {
	// Every value but the first of its list follows a comma.
	if bytes.Count(body, []byte(",")) < maxTokens/2 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	tokens := 0
	for ; tokens < maxTokens; tokens++ {
		if _, err := decoder.Token(); err != nil {
			break
		}
	}
	if tokens < maxTokens {
		return nil
	}
	return spec.Errorf(spec.InvalidArgument, "the request holds too many JSON values; "+
		"the largest call, a publish, may hold at most %d messages of %d attributes",
		spec.MaxPublishMessages, spec.MaxAttributes)
}
