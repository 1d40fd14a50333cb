package console

import (
	"net/url"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// failing is the status that the overview counts.
var failing = badge{"Failing", bad}

func statusOf(s broker.SubscriptionInfo) badge {
	switch s.State {
	case spec.StateActive:
		return badge{"Active", good}
	case spec.StateDetached:
		return badge{"Detached", quiet}
	case spec.StateStopped:
		return badge{"Stopped", warn}
	case spec.StateUnmapped:
		return badge{"Unmapped", warn}
	case spec.StateKeyDisabled:
		return badge{"Paused", warn}
	case spec.StateTopicDeleted:
		return badge{"Topic deleted", warn}
	default:
		return failing
	}
}

func exportStatus(s broker.SubscriptionInfo) string {
	switch {
	case s.ObjectStorage == nil:
		return ""
	case s.ObjectStorage.Stopped:
		return "Stopped"
	default:
		return "Running"
	}
}

// warningsOf says what a subscription has lost, each time with the page that repairs it.
func warningsOf(s broker.SubscriptionInfo) (warnings []related) {
	replace := []link{{"Create a subscription", projectURL(s.Name.Project) + "/new-subscription"}}
	if s.Detached {
		return []related{{warn, "This subscription was detached from its topic. It has no backlog, and gets nothing more.", replace}}
	}
	if s.TopicDeleted {
		text := "Its topic was deleted. This subscription keeps its backlog, but gets nothing more, even from a new topic of that name."
		warnings = append(warnings, related{warn, text, replace})
	}
	if s.DeadLetterTopicDeleted {
		text := "Its dead-letter topic was deleted, so a message that runs out of attempts keeps being retried."
		warnings = append(warnings, related{warn, text, []link{
			{"Create the topic again", projectURL(s.DeadLetterTopic.Project) + "/new-topic?name=" + url.QueryEscape(s.DeadLetterTopic.ID)},
			{"Choose another", subscriptionURL(s.Name) + "/edit#dead_letter_topic"},
		}})
	}
	return warnings
}

// destinationName is a subscription's endpoint, bucket, table or consumer group.
func destinationName(s broker.SubscriptionInfo) string {
	switch {
	case s.Push != nil:
		return spec.MaskEndpoint(s.Push.Endpoint)
	case s.ObjectStorage != nil:
		return s.ObjectStorage.Bucket
	case s.BigQuery != nil:
		return s.BigQuery.Table
	default:
		return s.ConsumerGroup
	}
}

func deadLetterLabel(s broker.SubscriptionInfo) string {
	return topicReference(s.DeadLetterTopic, s.Name.Project, s.DeadLetterTopicDeleted)
}

// deadLetterURL is empty if the topic has no page.
func deadLetterURL(s broker.SubscriptionInfo) string {
	if s.DeadLetterTopicDeleted {
		return ""
	}
	return topicURL(s.DeadLetterTopic)
}

// schemaWarning returns nil unless a topic's schema refuses every message.
func (c *console) schemaWarning(topic spec.Topic) *related {
	setting := topic.Schema
	if setting == nil {
		return nil
	}
	edit := topicURL(topic.Name) + "/edit#schema.name"
	stored, err := c.Broker.Schema(setting.Name)
	if setting.Deleted || err != nil {
		return &related{bad, "The topic's schema was deleted, so every publish fails.", []link{{"Choose another schema, or none", edit}}}
	}
	if _, _, err := stored.Range(*setting); err != nil {
		return &related{bad, "Every revision in the topic's range was deleted, so every publish fails.", []link{{"Choose another range", edit}}}
	}
	return nil
}
