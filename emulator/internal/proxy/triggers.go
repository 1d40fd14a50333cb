package proxy

import (
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// A function or an Eventarc trigger is a stand-in, but its event becomes a real subscription.

// deployTime is how long a trigger waits for a topic that the same apply is creating. A deployment
// takes minutes in production, so a missing dependency on that topic goes unnoticed there.
const deployTime = 30 * time.Second

// applyTrigger takes a resource whose planned value is complete.
func (c call) applyTrigger(r standin.Resource, reply message) error {
	emulator := c.proxy.options.Emulator
	before := r
	before.Planned = r.Prior
	old, hadOne := before.Trigger()
	trigger, hasOne := r.Trigger()
	if hadOne && (!hasOne || old.Name != trigger.Name) {
		if err := emulator.DeleteTrigger(c.ctx, old.Name); err != nil {
			return err
		}
	}
	if !hasOne && trigger.EventType != "" {
		reply.diagnose("WARNING", "Trigger that never fires", "The emulator sends only the events of topics and buckets, and only to "+
			"Cloud Run, functions and HTTP endpoints. This trigger of "+trigger.EventType+" is a stand-in.")
	}
	if !hasOne {
		return nil
	}
	if err := c.provideTopic(trigger, reply); err != nil {
		return err
	}
	return emulator.PutTrigger(c.ctx, trigger.Name, trigger.Trigger)
}

// provideTopic waits for a trigger's topic if the configuration declares it, and else creates it if it is missing.
func (c call) provideTopic(trigger standin.Trigger, reply message) error {
	if trigger.Topic == "" {
		return nil
	}
	name, err := spec.ParseReference("the trigger's topic", spec.KindTopic, trigger.Name.Project, trigger.Topic)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(deployTime); ; time.Sleep(pollInterval) {
		_, err := c.proxy.options.Emulator.Topic(c.ctx, name)
		if !spec.HasCode(err, spec.NotFound) || time.Now().After(deadline) {
			return err
		}
		if path := name.Path(spec.KindTopic); !c.proxy.declares(path) {
			reply.warnOfCreated(path)
			return c.createTopic(name)
		}
	}
}

// hasLostTrigger reports whether the stand-in that is being read has a trigger that no longer works, as after a reset.
func (c call) hasLostTrigger() (bool, error) {
	if !standin.MayHaveTrigger(c.typeName) {
		return false, nil
	}
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return false, err
	}
	state, err := c.request.value("current_state", schema.Type())
	if err != nil {
		return false, err
	}
	trigger, hasOne := standin.Resource{Type: c.typeName, Schema: schema, Place: c.place(), Planned: state}.Trigger()
	if !hasOne {
		return false, nil
	}
	subscription, err := c.proxy.options.Emulator.Subscription(c.ctx, trigger.Name)
	if spec.HasCode(err, spec.NotFound) {
		return true, nil
	}
	return subscription.DeletedTopic != "", err
}
