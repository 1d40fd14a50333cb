package wire

import (
	"strings"

	"github.com/dustin/go-humanize/english"
)

// MaxSearchBytes bounds the text of a search.
const MaxSearchBytes = 1024

// Search looks for messages in a project, or in one topic or one subscription's backlog.
type Search struct {
	// Q is a part of a message, in any case, or a whole message id. Empty matches all.
	Q            string `json:"q,omitempty"`
	Topic        string `json:"topic,omitempty"`
	Subscription string `json:"subscription,omitempty"`
	// Complete makes the search of a topic fail if some of its messages are no longer kept, or cannot be read.
	Complete bool `json:"complete,omitempty"`
	Page
}

// Found is a page of a search, newest first.
type Found struct {
	Messages      []FoundMessage `json:"messages"`
	NextPageToken string         `json:"nextPageToken,omitempty"`
	// Unsearched says which messages could not be read, as under a disabled key.
	Unsearched []string `json:"unsearched,omitempty"`
}

// Report says for a person what is left in a project.
type Report struct {
	Text string `json:"text"`
}

// FoundMessage is a message with its topic's full path.
type FoundMessage struct {
	Topic   string  `json:"topic"`
	Message Message `json:"message"`
}

// Redrive names the messages to redrive. Without the list, it means all.
type Redrive struct {
	MessageIDs []string `json:"messageIds,omitzero"`
}

// Redriven is the reply to a redrive.
type Redriven struct {
	RedrivenCount int64 `json:"redrivenCount"`
	// SkippedCount counts the messages that stay in the backlog, and SkipReasons says why.
	SkippedCount int64    `json:"skippedCount,omitempty"`
	SkipReasons  []string `json:"skipReasons,omitempty"`
	// Of those, OrphanedCount are dead letters whose subscription is gone, and
	// RepeatedCount those that were returned before.
	OrphanedCount int64 `json:"orphanedCount,omitempty"`
	RepeatedCount int64 `json:"repeatedCount,omitempty"`
}

// NewRedriven explains why a redrive has skipped messages.
func NewRedriven(redriven, skipped, orphaned, repeated int64) Redriven {
	reply := Redriven{RedrivenCount: redriven, SkippedCount: skipped, OrphanedCount: orphaned, RepeatedCount: repeated}
	skip := func(count int64, reason string) {
		if count > 0 {
			reply.SkipReasons = append(reply.SkipReasons, "Left "+english.Plural(int(count), "message", "")+" "+reason+".")
		}
	}
	skip(orphaned, "with no subscription to return to")
	skip(repeated, "that an earlier redrive has already returned")
	skip(skipped-orphaned-repeated, "neither dead-lettered nor out of attempts")
	return reply
}

// Summary describes the counts for a person.
func (r Redriven) Summary() string {
	text := "Redrove " + english.Plural(int(r.RedrivenCount), "message", "") + "."
	if r.SkippedCount > 0 {
		return text + " " + strings.Join(r.SkipReasons, " ")
	} else if r.RedrivenCount == 0 {
		return text + " The backlog holds no dead letter and no exhausted message."
	}
	return text
}
