package plain

import (
	"fmt"
	"path"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

// Trace shows a message, and what became of it in each subscription.
func Trace(trace wire.Trace) Table {
	text := Table{{"Message", trace.MessageID}, {"Topic", trace.Topic}}
	add := func(label, value string) {
		if value != "" {
			text = append(text, []string{label, value})
		}
	}
	add("Published", Time(trace.PublishTime))
	add("Published by", trace.Publisher)
	add("Dead letter of", trace.DeadLetterOf)
	add("Redriven from", trace.RedrivenFrom)
	if trace.Message != nil {
		add("Properties", Properties(*trace.Message))
		add("Data", Payload(*trace.Message))
	}
	if trace.Dropped {
		add("Outcome", "the topic's transform dropped it")
	} else if len(trace.Subscriptions) == 0 {
		add("Outcome", "the topic has no subscription to receive it")
	}
	for _, followed := range trace.Subscriptions {
		kind := Words(followed.SubscriptionType)
		if followed.SubscriptionDeleted {
			kind += ", deleted"
		}
		heading := fmt.Sprintf("%s (%s): %s", path.Base(followed.Subscription), kind, Words(followed.State))
		text = append(text, []string{""}, []string{heading + eventDetails(0, Time(followed.Until), followed.Detail)})
		for _, event := range followed.Events {
			details := eventDetails(event.DeliveryAttempt, Time(event.Until), event.Detail)
			text = append(text, []string{"  " + Time(event.Time), Words(event.Kind) + details})
		}
	}
	return text
}

// Words turns one of the API's constants into prose.
func Words(constant string) string { return strings.ToLower(strings.ReplaceAll(constant, "_", " ")) }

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
