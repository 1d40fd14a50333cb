package proxy

import (
	"regexp"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// A subscription or a notification may name a topic that another configuration owns. It is what
// people came to try, so it gets no stand-in: the topic is created for it.

var missingTopic = regexp.MustCompile(`Error 404: topic (projects/([^/\s]+)/topics/(\S+)) does not exist`)

// noteTopic remembers a topic that the configuration declares. If a subscription comes before
// that one, a dependency is missing, and production fails too.
func (c call) noteTopic() error {
	if c.typeName != "google_pubsub_topic" {
		return nil
	}
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return err
	}
	config, err := c.request.value("config", schema.Type())
	if err != nil {
		return err
	}
	project := c.resourceOf(schema, config).Project()
	c.proxy.declaredTopics.Store(spec.ProjectPath(project)+"/topics/"+standin.Text(config, "name"), true)
	return nil
}

// applyWithTopics creates each topic that the provider misses, such as that for dead letters.
func (c call) applyWithTopics() (message, error) {
	var created []string
	for {
		reply, err := c.forward()
		if err != nil {
			return reply, err
		}
		missing := missingTopic.FindStringSubmatch(reply.failure())
		if missing == nil || slices.Contains(created, missing[1]) || c.proxy.declares(missing[1]) {
			for _, topic := range created {
				reply.warnOfCreated(topic)
			}
			return reply, nil
		}
		if err := c.createTopic(spec.Name{Project: missing[2], ID: missing[3]}); err != nil {
			return reply, err
		}
		created = append(created, missing[1])
	}
}

func (c call) createTopic(name spec.Name) error {
	_, err := c.proxy.options.Emulator.CreateTopic(c.ctx, name, wire.Topic{})
	if spec.HasCode(err, spec.AlreadyExists) {
		return nil
	}
	return err
}

func (m message) warnOfCreated(topic string) {
	m.diagnose("WARNING", "Topic from elsewhere",
		"The configuration does not declare "+topic+", so the emulator has created it. In production it must exist already.")
}

func (p *Proxy) declares(topic string) bool {
	_, declared := p.declaredTopics.Load(topic)
	return declared
}
