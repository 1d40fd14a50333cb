package console

import (
	"encoding/base64"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func nameField(target *string, free rule) *field {
	return textField("name", "Name", target).checked(free).
		hint(spec.Describe("%v to %v letters, digits and - _ . ~ + %%, starting with a letter.", spec.MinIDLength, spec.MaxIDLength)).focused()
}

func topicFields(t *wire.Topic) []*field {
	return []*field{
		textField("description", "Description", &t.Description).lines(2).checked(spec.CheckDescription),
		durationField("message_retention_duration", "Message retention", &t.MessageRetentionDuration, spec.CheckTopicRetention).required().
			hint(spec.Describe("How far back a rewind reaches: %v to %v.", spec.MinRetention, spec.MaxTopicRetention)),
		numberField("max_message_bytes", "Largest message", &t.MaxMessageBytes, spec.CheckMaxMessageBytes).
			placeholder(count(spec.MaxPublishBytes)).hint("In bytes."),
		labelsField(&t.Labels),
		checkboxField("logging", "Logging", &t.Logging).hint("Write each publish and push attempt to the topic log."),
	}
}

// topicDraft is a topic while a form edits it.
type topicDraft struct {
	wire.Topic
	// schema is the topic's setting, or an empty one.
	schema wire.SchemaSetting
}

func newTopicDraft(topic wire.Topic) *topicDraft {
	d := &topicDraft{Topic: topic, schema: wire.SchemaSetting{Encoding: string(spec.DefaultEncoding)}}
	if topic.Schema != nil {
		d.schema = *topic.Schema
	}
	return d
}

// chosen returns the topic with its schema, if it names one. Without one, it refuses a
// setting of the schema that the user has just entered.
func (d *topicDraft) chosen(f *form) (wire.Topic, error) {
	topic := d.Topic
	if d.schema.Name != "" {
		topic.Schema = &d.schema
		return topic, nil
	}
	topic.Schema = nil
	for _, name := range f.changed {
		value := f.field(name).Value
		if strings.HasPrefix(name, "schema.") && value != "" && value != string(spec.DefaultEncoding) {
			return topic, spec.Invalid(name, "applies only to a schema; name one")
		}
	}
	return topic, nil
}

// schemaGroup ignores the errors of its suggestions, because a form works without any.
func (c *console) schemaGroup(r request, setting *wire.SchemaSetting) group {
	schemas, _, _ := c.Broker.Schemas(broker.Query{Project: r.project, Limit: maxSuggestions})
	var names, revisions []string
	for _, s := range schemas {
		names = append(names, s.Name.ID)
		if s.Name.ID == setting.Name {
			revisions = slice.Map(s.Revisions, func(each spec.Revision) string { return each.ID })
		}
	}
	hint := "The topic refuses a message that does not fit it."
	if setting.Name == spec.DeletedSchema {
		hint = "The schema was deleted. Name another, or clear this for none."
	}
	return group{Legend: "Schema", Fields: []*field{
		textField("schema.name", "Schema", &setting.Name).naming("schemas", names).placeholder("None").hint(hint).
			checked(optional(existing(spec.KindSchema, r.project, c.Broker.Schema))),
		selectField("schema.encoding", "Encoding", &setting.Encoding,
			choice{string(spec.EncodingJSON), "JSON"}, choice{string(spec.EncodingBinary), "Binary"}),
		textField("schema.first_revision_id", "First revision", &setting.FirstRevisionID).
			naming("revisions", revisions).placeholder("The oldest"),
		textField("schema.last_revision_id", "Last revision", &setting.LastRevisionID).
			naming("revisions", revisions).placeholder("The newest"),
	}}
}

func (c *console) createTopic(r request) (page, error) {
	name := spec.Name{Project: r.project, ID: r.URL.Query().Get("name")}
	d := newTopicDraft(wire.Topic{MessageRetentionDuration: spec.FormatDuration(spec.DefaultTopicRetention)})
	basics := append([]*field{nameField(&name.ID, newName(spec.KindTopic, r.project, c.Broker.Topic))}, topicFields(&d.Topic)...)
	f := form{
		Title: "Create topic", Back: projectURL(r.project) + "/topics", Submit: "Create", section: "topics",
		Groups: []group{{Fields: basics}, c.schemaGroup(r, &d.schema)},
	}
	return f.serve(r, func(a actor) (page, error) {
		topic, err := d.chosen(&f)
		if err == nil {
			_, err = a.Service.CreateTopic(r.Context(), name, topic)
		}
		return done(topicURL(name), "created"), err
	})
}

// topicState returns a topic's state, and the settings that are part of it.
func (c *console) topicState(name spec.Name) (broker.ResourceState, spec.Topic, error) {
	state, err := c.Broker.TopicState(name)
	settings, _ := state.Settings.(spec.Topic)
	return state, settings, err
}

func (c *console) editTopic(r request) (page, error) {
	state, stored, err := c.topicState(r.name())
	if err != nil {
		return page{}, err
	}
	d := newTopicDraft(wire.NewTopic(&stored))
	f := form{
		Title: "Edit topic", Subject: r.id, Back: topicURL(r.name()) + "/details", Submit: "Save", section: "topics", edit: true,
		Terraform: stored.Creator == spec.CreatorTerraform, resources: []broker.ResourceState{state},
		Groups: []group{{Fields: topicFields(&d.Topic)}, c.schemaGroup(r, &d.schema)},
	}
	return f.serve(r, func(a actor) (page, error) {
		topic, err := d.chosen(&f)
		if err == nil && len(f.changed) > 0 {
			_, err = a.Service.UpdateTopic(r.Context(), r.name(), wire.UpdateTopic{Topic: topic, UpdateMask: f.mask()})
		}
		return done(f.Back, "saved"), err
	})
}

func (c *console) deleteTopic(r request) (page, error) {
	state, err := c.Broker.TopicState(r.name())
	if err != nil {
		return page{}, err
	}
	topic, err := c.Broker.Topic(r.name())
	if err != nil {
		return page{}, err
	}
	d := deletion{resource: state, creator: topic.Creator, counted: "message"}
	d.loss = "It retains " + plural(state.Count, "message") + "."
	if topic.Subscriptions > 0 {
		d.loss += " Its subscriptions keep their backlog, but get nothing more, even from a new topic of this name."
	}
	d.warning = c.deadLetterWarning(r)
	return d.confirm(r, func(a actor) error { return a.Service.DeleteTopic(r.Context(), topic.Name) })
}

// deadLetterWarning names the subscriptions, of any project, that send their dead letters to the topic.
func (c *console) deadLetterWarning(r request) string {
	senders := c.Broker.SubscriptionsThat(func(s *spec.Subscription) bool { return s.DeadLetterTopic == r.name() })
	if len(senders) == 0 {
		return ""
	}
	users := slice.Map(senders, func(name spec.Name) string { return name.Reference(spec.KindSubscription, r.project) })
	return "It is the dead-letter topic of " + series(users) + ". Without it, a message that runs out of attempts keeps being retried."
}

// publish redirects to the new message's trace.
func (c *console) publish(r request) (page, error) {
	state, topic, err := c.topicState(r.name())
	if err != nil {
		return page{}, err
	}
	var message wire.Message
	data, encoding := "", "text"
	first := spec.MessageField(0)
	f := form{Title: "Publish a message", Subject: r.id, Back: topicURL(r.name()), Submit: "Publish", section: "topics"}
	f.Groups = []group{{Fields: []*field{
		textField(first+".data", "Data", &data).lines(9).focused(),
		selectField("encoding", "Written as", &encoding, choice{"text", "Text"}, choice{"base64", "Base64, for binary data"}),
		pairsField(first+".attributes", "Attributes", &message.Attributes),
		textField(first+".tag", "Tag", &message.Tag).checked(spec.CheckTag),
		textField(first+".ordering_key", "Ordering key", &message.OrderingKey).untrimmed().checked(spec.CheckOrderingKey),
	}}}
	f.resources = []broker.ResourceState{state}
	f.Related = c.schemaWarning(topic)
	return f.serve(r, func(a actor) (_ page, err error) {
		message.Data = []byte(data)
		if encoding == "base64" {
			if message.Data, err = base64.StdEncoding.DecodeString(data); err != nil {
				return page{}, spec.Invalid(first+".data", "cannot be decoded: %v", err)
			}
		}
		published, err := a.Service.Publish(r.Context(), r.name(), wire.Publish{Messages: []wire.Message{message}})
		if err != nil {
			return page{}, err
		}
		return done(messageURL(r.project, published.MessageIDs[0]), "published"), nil
	})
}
