package proxy

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
)

func (c call) apply() (message, error) {
	marker, marked := ReadMarker(c.request.bytes("planned_private"))
	if marked {
		c.request.clear("planned_private")
	}
	if marker.Absent {
		c.request.edit("prior_state").set("msgpack", null)
	}
	resource, err := c.resourceToApply()
	if err != nil {
		return message{}, err
	}
	project := ""
	if c.kind.google {
		project = resource.Project()
	}
	c.proxy.noteChange(project)

	creates := resource.Prior.IsNull() && !resource.Planned.IsNull()
	if c.serves(c.typeName) && (!marked || creates) {
		reply, err := c.applyForReal(resource)
		if err != nil || !creates || !mayBeAbsent.MatchString(c.typeName) || !c.isAbsence(reply) {
			return reply, err
		}
	}
	reply := c.newReply()
	reply.set("private", Marker{Project: project, Config: resource.Seed}.encode())
	reply.set("legacy_type_system", true)
	resource.Planned = resource.Complete()
	if err := c.applyTrigger(resource, reply); err != nil {
		return reply, err
	}
	return reply, reply.setValue("new_state", resource.Planned, resource.Schema.Type())
}

// applyForReal lets the provider apply.
func (c call) applyForReal(r standin.Resource) (message, error) {
	if err := c.liftProtection(r); err != nil {
		return message{}, err
	}
	if id := idOfSlowCreate(r); id != "" {
		return c.applySlowCreate(r, id)
	}
	if r.Type == "google_pubsub_subscription" || r.Type == "google_storage_notification" {
		return c.applyWithTopics()
	}
	return c.forwardWithFiles(resourceSchemas)
}

// liftProtection lets destroy remove what production protects. An apply that would delete it still fails.
func (c call) liftProtection(r standin.Resource) error {
	const protection = "deletion_protection"
	if !c.proxy.options.Destroys || r.Prior.IsNull() || r.Schema[protection].Type != cty.Bool {
		return nil
	}
	return c.request.setValue("prior_state", standin.With(r.Prior, map[string]cty.Value{protection: cty.False}), r.Schema.Type())
}

func (c call) resourceToApply() (standin.Resource, error) {
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return standin.Resource{}, err
	}
	prior, priorErr := c.request.value("prior_state", schema.Type())
	planned, plannedErr := c.request.value("planned_state", schema.Type())
	resource := c.resourceOf(schema, planned)
	resource.Prior = prior
	return resource, cmp.Or(priorErr, plannedErr)
}

func (c call) resourceOf(schema standin.Block, planned cty.Value) standin.Resource {
	return standin.Resource{
		Type: c.typeName, Schema: schema, Place: c.place(), Seed: c.configDigest(),
		Prior: cty.NullVal(schema.Type()), Planned: planned,
	}
}
