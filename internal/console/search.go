package console

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/native"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/search"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// hit is a row of a search: a message, with the part of its payload that matches set apart.
type hit struct {
	inspect.Match
	Before, Matched, After string
}

// search serves the search box. A message's id leads straight to its trace, unless other
// messages hold that text too.
func (c *console) search(r request) (page, error) {
	text := strings.TrimSpace(r.Form.Get("q") + r.Form.Get("id"))
	request := wire.Search{
		Q: text, Topic: r.Form.Get("topic"), Subscription: r.Form.Get("subscription"),
		Page: wire.Page{PageSize: rowsPerPage, PageToken: r.Form.Get("from")},
	}
	query, err := native.SearchQuery(r.project, request)
	if err != nil {
		return page{}, err
	}
	var traceURL string
	tracing, traced := context.WithCancel(r.Context())
	named, err := c.Broker.Trace(tracing, text)
	traced() // The search may need the room of that message.
	if err == nil {
		traceURL = messageURL(named.Topic.Project, named.MessageID)
	}
	// A link with "id" asks for a trace and nothing else.
	if r.Form.Has("id") {
		return page{redirect: traceURL}, err
	}
	found, err := c.Broker.Search(r.Context(), query)
	if err != nil {
		return page{}, err
	}
	isWhole := request.Topic == "" && request.Subscription == "" && request.PageToken == ""
	isOther := func(m inspect.Match) bool { return m.Message.ID != named.MessageID }
	if traceURL != "" && isWhole && !slices.ContainsFunc(found.Matches, isOther) {
		return page{redirect: traceURL}, nil
	}
	matcher := search.New(text)
	return page{template: "search", Title: "Search", Search: request, Data: map[string]any{
		"Hits":  slice.Map(found.Matches, func(m inspect.Match) hit { return newHit(m, c.readable(&m.Message), matcher) }),
		"Pager": pagedByToken(r, found.Next), "Unsearched": found.Unsearched, "TraceURL": traceURL,
	}}, nil
}

func newHit(match inspect.Match, data []byte, matcher *search.Matcher) hit {
	// A phone has room for little before the match.
	const lead, tail = 24, 200
	unmarked := hit{Match: match, Before: excerpt(data)}
	found, inPayload := matcher.Find(unescaped(data))
	if !inPayload {
		found, inPayload = matcher.Find(data)
	}
	if !inPayload || len(found.Matched) == 0 {
		return unmarked
	}
	start := max(0, len(found.Before)-lead)
	for start > 0 && !utf8.RuneStart(found.Before[start]) {
		start--
	}
	before, after := found.Before[start:], headOf(found.After, tail)
	if !isText(slices.Concat(before, found.Matched, after)) {
		return unmarked
	}
	h := hit{Match: match, Before: textOf(before), Matched: textOf(found.Matched), After: textOf(after)}
	if start > 0 {
		h.Before = "…" + h.Before
	}
	return h
}

// readable returns a message's payload, decoded if it is binary and has a schema.
func (c *console) readable(message *spec.Message) []byte {
	if decoded := c.Broker.Decoded(message); decoded != nil {
		return decoded
	}
	return message.Data
}

// payloadOf is newPayload for a message.
func (c *console) payloadOf(message *spec.Message, limit int) payload {
	decoded := c.Broker.Decoded(message)
	if decoded == nil {
		return newPayload(message.Data, limit)
	}
	shown := newPayload(decoded, limit)
	shown.Decoded = true
	return shown
}
