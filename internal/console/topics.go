package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (c *console) topics(r request) (page, error) {
	all, _, err := c.Broker.Topics(broker.Query{Project: r.project})
	type row = broker.TopicInfo
	l := narrow(r, all, func(t row) string {
		words := []string{t.Name.ID, t.Description, t.Creator, pairs(t.Labels), t.KMSKeyName}
		if t.Schema != nil {
			words = append(words, t.Schema.Name.ID)
		}
		return strings.Join(words, " ")
	},
		listFilter[row]{Name: "creator", Label: "Creator", column: func(t row) string { return t.Creator }})
	data := map[string]any{"List": l, "Snippet": starterHCL(r)}
	return page{template: "topics", Title: "Topics", Section: "topics", Refresh: live, Data: data}, err
}

// topicPage is one tab of a topic.
func (c *console) topicPage(template string, topic broker.TopicInfo, data map[string]any) page {
	data["Topic"] = topic
	data["SchemaWarning"] = c.schemaWarning(topic.Topic)
	return page{template: template, Title: topic.Name.ID, Section: "topics", Tab: template, Refresh: live, Data: data}
}

// inbox lists a topic's latest messages, whether or not they were delivered.
func (c *console) inbox(r request) (page, error) {
	topic, err := c.Broker.Topic(r.name())
	if err != nil {
		return page{}, err
	}
	messages, next, err := c.Broker.Recent(r.Context(), r.name(), r.Form.Get("from"), rowsPerPage)
	type row struct {
		spec.Message
		Excerpt string
	}
	rows := slice.Map(messages, func(m spec.Message) row { return row{m, excerpt(c.readable(&m))} })
	return c.topicPage("inbox", topic, map[string]any{"Messages": rows, "Pager": pagedByToken(r, next), "Unreadable": err}), nil
}

// listedAttributes chooses the attributes that a row has room for: the first by name, without those that
// a schema or dead-lettering adds.
func listedAttributes(all map[string]string) map[string]string {
	const most = 12
	listed := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if len(listed) < most && key != spec.SchemaNameAttribute && key != spec.SchemaEncodingAttribute && key != spec.SchemaRevisionAttribute &&
			!strings.HasPrefix(key, flow.DeadLetterPrefix) {
			listed[key] = all[key]
		}
	}
	return listed
}

func (c *console) topicDetails(r request) (page, error) {
	topic, err := c.Broker.Topic(r.name())
	if err != nil {
		return page{}, err
	}
	var f facts
	f.add("Name", topic.Name.Path(spec.KindTopic))
	f.add("Description", topic.Description)
	if topic.Retention > 0 {
		f.add("Message retention", spec.FormatDuration(topic.Retention))
	} else {
		f.add("Message retention", "None; only what a subscription needs is kept")
	}
	f.add("Retained messages", count(topic.Retained))
	if topic.MaxMessageBytes > 0 {
		f.add("Largest message", plural(topic.MaxMessageBytes, "byte"))
	}
	if schema := topic.Schema; schema != nil && schema.Deleted {
		f.add("Schema", schema.Name.Reference(spec.KindSchema, r.project)+" (deleted)")
	} else if schema != nil {
		f.link("Schema", schema.Name.Reference(spec.KindSchema, r.project)+", "+schemaUse(schema), schemaURL(schema.Name))
	}
	f.add("Encryption key", topic.KMSKeyName)
	f.flag("Logging", topic.Logging)
	f.transforms(topic.Transforms)
	f.metadata(topic.Metadata)
	return c.topicPage("topic", topic, map[string]any{"Facts": f}), nil
}

func (c *console) topicSubscriptions(r request) (page, error) {
	topic, err := c.Broker.Topic(r.name())
	if err != nil {
		return page{}, err
	}
	all, _, err := c.Broker.Subscriptions(r.Context(), broker.Query{Topic: topic.Name})
	data := map[string]any{"List": subscriptionList(r, all), "Snippet": subscriptionHCL(topic.Name)}
	return c.topicPage("topic-subscriptions", topic, data), err
}
