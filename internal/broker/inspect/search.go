package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/search"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// SearchQuery selects messages of a project, or else of the topic or the backlog that it names.
type SearchQuery struct {
	Project             string
	Topic, Subscription spec.Name
	// Text is a part of a message, in any case, or a whole message id.
	Text  string
	Token string
	Limit int
}

// SearchResult is a page of matches, newest first.
type SearchResult struct {
	Matches []Match
	Next    string
	// Unsearched says which topics have messages that could not be read, and why.
	Unsearched []string
	// Forgotten, in a search of one topic, counts its messages that are no longer kept.
	Forgotten int64
}

// Match is a message that a search found.
type Match struct {
	Topic   spec.Name
	Message spec.Message
	// Now is the time on the topic's clock.
	Now time.Time
}

// place orders the messages of all topics, and is a page token.
type place struct {
	published       int64
	topic, sequence uint64
}

const placeFormat = "%d-%d-%d"

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.published, other.published), cmp.Compare(p.topic, other.topic), cmp.Compare(p.sequence, other.sequence))
}

// scan is one search under way. It holds no lock while it reads.
type scan struct {
	SearchResult
	inspector *Inspector
	matcher   *search.Matcher
	// named is the message whose id is the text, if it is one.
	named, before place
	// hits has the newest first, and at most wanted.
	hits   []place
	wanted int
}

// Search looks through all that the logs hold: backlogs, what is retained, and the history.
func (in *Inspector) Search(ctx context.Context, query SearchQuery) (SearchResult, error) {
	s := scan{inspector: in, matcher: search.New(query.Text), wanted: flow.PageSize(query.Limit) + 1}
	s.before.published = math.MaxInt64 - 1
	s.named.topic, s.named.sequence, _ = msgid.Parse(query.Text)
	if msgid.Format(s.named.topic, s.named.sequence) != query.Text {
		s.named = place{}
	}
	_, err := fmt.Sscanf(query.Token, placeFormat, &s.before.published, &s.before.topic, &s.before.sequence)
	if err != nil && query.Token != "" {
		return SearchResult{}, catalog.BadToken(query.Token)
	}
	scopes, err := in.scopesOf(ctx, query)
	if err != nil {
		return SearchResult{}, err
	}
	for t, among := range scopes {
		if err := s.look(ctx, t, among); err != nil {
			return SearchResult{}, err
		}
		if !query.Topic.IsZero() {
			log := t.Log.Index()
			s.Forgotten = int64(log.Head - log.Held(0, log.Head).GetCardinality())
		}
	}
	if err := s.readPage(ctx); err != nil {
		return SearchResult{}, err
	}
	slices.Sort(s.Unsearched)
	return s.SearchResult, nil
}

// readPage turns the hits that fit a page into matches.
func (s *scan) readPage(ctx context.Context) error {
	engine := s.inspector.engine
	var bytes int64
	for i, hit := range s.hits {
		if i == s.wanted-1 || bytes >= flow.MaxPageBytes {
			last := s.hits[i-1]
			s.Next = fmt.Sprintf(placeFormat, last.published, last.topic, last.sequence)
			s.hits = s.hits[:i]
			break
		}
		if t := engine.Logs.Get(hit.topic); t != nil {
			bytes += t.BytesOf([]uint64{hit.sequence})
		}
	}
	engine.Payloads.Reply(ctx, bytes)
	if err := engine.Interruption(ctx); err != nil {
		return err
	}
	for _, hit := range s.hits {
		if t := engine.Logs.Get(hit.topic); t != nil {
			s.note(t, t.Read([]uint64{hit.sequence}, func(_ uint64, message *spec.Message) {
				s.Matches = append(s.Matches, Match{Topic: t.Settings().Name, Message: *message, Now: t.Clock.Now()})
			}))
		}
	}
	return nil
}

// scopesOf returns the topics to search, each with the messages to look at, or nil for all.
func (in *Inspector) scopesOf(ctx context.Context, query SearchQuery) (map[*flow.Topic]*roaring64.Bitmap, error) {
	scopes := map[*flow.Topic]*roaring64.Bitmap{}
	addBacklog := func(s *flow.Subscription) {
		s.AsPreparedAsPossible(ctx, queue.Goal{}, func(q *queue.Queue) {
			scopes[s.Topic] = roaring64.Or(q.Unacked(), cmp.Or(scopes[s.Topic], roaring64.New()))
		})
	}
	switch {
	case !query.Subscription.IsZero():
		s, err := in.engine.FindSubscription(query.Subscription, (*flow.Subscription).Usable)
		if err != nil {
			return nil, err
		}
		addBacklog(s)
	case !query.Topic.IsZero():
		t, err := in.engine.Topics.Find(query.Topic)
		return map[*flow.Topic]*roaring64.Bitmap{t: nil}, err
	default:
		for _, t := range in.engine.Topics.In(query.Project) {
			scopes[t] = nil
		}
		// The project's backlogs may be of deleted topics, or of another project's.
		for _, s := range in.engine.Subscriptions.In(query.Project) {
			if among, known := scopes[s.Topic]; !known || among != nil {
				addBacklog(s)
			}
		}
	}
	return scopes, nil
}

// look goes through a topic backwards, until what is left is too old for the page.
func (s *scan) look(ctx context.Context, t *flow.Topic, among *roaring64.Bitmap) error {
	const stepMessages, stepBytes = 1024, 4 << 20
	in := s.inspector
	log := t.Log.Index()
	below := s.before.sequence
	if t.ID < s.before.topic {
		below = log.SequenceAt(s.before.published + 1)
	} else if t.ID > s.before.topic {
		below = log.SequenceAt(s.before.published)
	}
	left := log.Held(0, below)
	if among != nil {
		left.And(among)
	}
	if lockedBelow, err := in.engine.LockedBelow(&log); !left.IsEmpty() && left.Minimum() < lockedBelow {
		left.RemoveRange(0, lockedBelow)
		s.note(t, err)
	}
	placeOf := func(sequence uint64) place { return place{log.PublishTime(sequence), t.ID, sequence} }
	for !left.IsEmpty() && (len(s.hits) < s.wanted || placeOf(left.Maximum()).compare(s.hits[s.wanted-1]) > 0) {
		if err := in.engine.Interruption(ctx); err != nil {
			return err
		}
		to := left.Maximum() + 1
		count := uint64(stepMessages)
		for count > 1 && log.BytesOf(store.Within(left, to-min(to, count), to)) > stepBytes {
			count /= 2
		}
		from := to - min(to, count)
		s.note(t, t.Scan(ctx, store.FirstOf(left, from, stepMessages), true, func(sequence uint64, message *spec.Message) {
			if s.matcher.Message(message) || (t.ID == s.named.topic && sequence == s.named.sequence) || s.matcher.Bytes(in.Decoded(message)) {
				s.hits = append(s.hits, placeOf(sequence))
			}
		}))
		left.RemoveRange(from, to)
		slices.SortFunc(s.hits, func(a, b place) int { return b.compare(a) })
		s.hits = s.hits[:min(len(s.hits), s.wanted)]
	}
	return nil
}

// note keeps the first reason why some of a topic's messages cannot be read.
func (s *scan) note(t *flow.Topic, err error) {
	if err == nil {
		return
	}
	subject := "messages of topic " + t.Settings().Name.ID + " were not searched: "
	if !slices.ContainsFunc(s.Unsearched, func(known string) bool { return strings.HasPrefix(known, subject) }) {
		s.Unsearched = append(s.Unsearched, subject+err.Error())
	}
}

// Decoded returns a binary Avro or protobuf payload as JSON, or else nil. It reads with
// the revision that admitted the message, which a dead letter still names.
func (in *Inspector) Decoded(message *spec.Message) json.RawMessage {
	if !strings.EqualFold(message.Attributes[spec.SchemaEncodingAttribute], string(spec.EncodingBinary)) {
		return nil
	}
	name, err := spec.ParseReference("schema", spec.KindSchema, "", message.Attributes[spec.SchemaNameAttribute])
	stored := in.engine.Schemas.Get(name)
	if err != nil || stored == nil {
		return nil
	}
	revision, _, err := stored.RevisionFor(spec.SchemaSetting{Name: name}, message)
	if err != nil {
		return nil
	}
	compiled, err := revision.Compiled()
	if err != nil {
		return nil
	}
	text, _ := compiled.JSON(message.Data) // What does not decode is shown as it is.
	return text
}
