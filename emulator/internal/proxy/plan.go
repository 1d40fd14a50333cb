package proxy

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
)

// null is the encoding of a resource that does not exist, whatever its type.
var null = []byte{0xc0}

func (m message) isNull(name string) bool {
	encoded := m.child(name).bytes("msgpack")
	return len(encoded) == 0 || bytes.Equal(encoded, null)
}

// upgrade reads a stand-in's state itself if the provider cannot without its service.
func (c call) upgrade() (message, error) {
	reply, err := c.forward()
	if c.serves(c.typeName) || (err == nil && reply.failure() == "") {
		return reply, err
	}
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return reply, err
	}
	state, err := ctyjson.Unmarshal(c.request.child("raw_state").bytes("json"), schema.Type())
	if err != nil {
		return reply, fmt.Errorf("the state of a stand-in does not fit this version of %s: %w", c.Address, err)
	}
	reply = c.newReply()
	return reply, reply.setValue("upgraded_state", state, schema.Type())
}

// read returns a stand-in's state as it is. One whose trigger the emulator has lost is gone.
func (c call) read() (message, error) {
	if _, marked := ReadMarker(c.request.bytes("private")); !marked && c.serves(c.typeName) {
		return c.forwardWithFiles(resourceSchemas)
	}
	reply := c.newReply()
	reply.take("new_state", c.request, "current_state")
	reply.take("private", c.request, "private")
	lost, err := c.hasLostTrigger()
	if lost {
		reply.clear("new_state")
		reply.edit("new_state").set("msgpack", null)
	}
	return reply, err
}

func (c call) plan() (message, error) {
	if c.kind.google {
		c.proxy.noteUse(c.place().Project)
	}
	if err := c.noteTopic(); err != nil {
		return message{}, err
	}
	marker, marked := ReadMarker(c.request.bytes("prior_private"))
	if marked {
		c.request.clear("prior_private")
	}
	// The plan of a replacement has the private data of what it replaces.
	marked = marked && !c.request.isNull("prior_state")
	if !marked && c.serves(c.typeName) {
		return c.forwardWithFiles(resourceSchemas)
	}
	reply, err := c.planStandIn(marker)
	if err != nil {
		return reply, err
	}
	reply.set("planned_private", marker.encode())
	// This has Terraform forgive a plan that a provider's own defaults would have made exact.
	reply.set("legacy_type_system", true)
	reply.clear("planned_identity")
	return reply, nil
}

func (c call) planStandIn(marker Marker) (message, error) {
	reply := c.newReply()
	switch {
	case c.request.isNull("proposed_new_state"):
		reply.take("planned_state", c.request, "proposed_new_state")
	case marker.Absent:
		return c.planAbsent()
	case marker.Config == c.configDigest() && !c.request.isNull("prior_state"):
		// The provider could object to the values that were made up, at every plan.
		reply.take("planned_state", c.request, "prior_state")
	default:
		return c.planWithProvider()
	}
	return reply, nil
}

// planWithProvider lets the real provider plan. If that needs its service, it plans by the schema.
func (c call) planWithProvider() (message, error) {
	reply, err := c.forward()
	needsService := !c.kind.configured && (err != nil || reply.failure() != "")
	if !needsService && (err != nil || !refusedByEmulator.MatchString(reply.failure())) {
		return reply, err
	}
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return reply, err
	}
	proposed, err := c.request.value("proposed_new_state", schema.Type())
	if err != nil {
		return reply, err
	}
	reply = c.newReply()
	return reply, reply.setValue("planned_state", schema.Plan(proposed), schema.Type())
}

// importResource imports what the emulator has. Anything else exists only in production, so
// it is imported as absent, and the apply creates it.
func (c call) importResource() (message, error) {
	if c.serves(c.typeName) {
		reply, err := c.forward()
		if err != nil || !c.importedNothing(reply) {
			return reply, err
		}
	}
	schema, err := c.schemaOf(resourceSchemas, c.typeName)
	if err != nil {
		return message{}, err
	}
	state := schema.Empty()
	if schema["id"].Type == cty.String {
		state = standin.With(state, map[string]cty.Value{"id": cty.StringVal(c.request.text("id"))})
	}
	reply := c.newReply()
	imported := message{reply.Mutable(reply.field("imported_resources")).List().AppendMutable().Message()}
	imported.set("type_name", c.typeName)
	imported.set("private", Marker{Absent: true}.encode())
	return reply, imported.setValue("state", state, schema.Type())
}

// importedNothing reports whether one of Google's providers has failed to find what it was to import.
func (c call) importedNothing(reply message) bool {
	imported := reply.children("imported_resources")
	if !c.kind.google || len(imported) != 1 {
		return c.isAbsence(reply) || strings.Contains(reply.failure(), "Cannot find binding")
	}
	read := c.another("ReadResource")
	read.request.take("current_state", imported[0], "state")
	read.request.take("private", imported[0], "private")
	read.request.take("current_identity", imported[0], "identity")
	found, err := read.forward()
	return err == nil && found.failure() == "" && found.isNull("new_state")
}

// planAbsent plans a create, which Terraform shows as an update of what it has imported.
func (c call) planAbsent() (message, error) {
	c.request.edit("prior_state").set("msgpack", null)
	c.request.take("proposed_new_state", c.request, "config")
	reply, err := c.planWithProvider()
	if err == nil {
		reply.clear("requires_replace")
	}
	return reply, err
}
