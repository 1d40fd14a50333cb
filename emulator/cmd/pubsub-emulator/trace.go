package main

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

type traceCommand struct {
	ID string `arg:"" name:"message-id" help:"An id that a publish returned."`
	connection
}

func (c *traceCommand) Run(ctx context.Context, streams stdio) error {
	trace, err := c.api.Trace(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(streams, trace, showTrace(trace))
}

func showTrace(trace wire.Trace) table {
	text := table{{"Message", trace.MessageID}, {"Topic", trace.Topic}}
	add := func(label, value string) {
		if value != "" {
			text = append(text, []string{label, value})
		}
	}
	add("Published", showTime(trace.PublishTime))
	add("Published by", trace.Publisher)
	add("Dead letter of", trace.DeadLetterOf)
	add("Redriven from", trace.RedrivenFrom)
	if trace.Message != nil {
		add("Properties", showProperties(*trace.Message))
		add("Data", showPayload(*trace.Message))
	}
	if trace.Dropped {
		add("Outcome", "the topic's transform dropped it")
	} else if len(trace.Subscriptions) == 0 {
		add("Outcome", "the topic has no subscription to receive it")
	}
	for _, followed := range trace.Subscriptions {
		kind := words(followed.SubscriptionType)
		if followed.SubscriptionDeleted {
			kind += ", deleted"
		}
		heading := fmt.Sprintf("%s (%s): %s", path.Base(followed.Subscription), kind, words(followed.State))
		text = append(text, []string{""}, []string{heading + eventDetails(0, showTime(followed.Until), followed.Detail)})
		for _, event := range followed.Events {
			details := eventDetails(event.DeliveryAttempt, showTime(event.Until), event.Detail)
			text = append(text, []string{"  " + showTime(event.Time), words(event.Kind) + details})
		}
	}
	return text
}

// words turns one of the API's constants into prose.
func words(constant string) string { return strings.ToLower(strings.ReplaceAll(constant, "_", " ")) }

func eventDetails(attempt int, until, detail string) (text string) {
	if attempt > 0 {
		text += fmt.Sprint(", attempt ", attempt)
	}
	if until != "" {
		text += ", until " + until
	}
	if detail != "" {
		text += ": " + detail
	}
	return text
}
