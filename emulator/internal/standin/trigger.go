package standin

import (
	"cmp"
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The names of a trigger's subscription, and of its topic if it has its own.
const (
	functionTrigger template = "gcf-{region}-{name}"
	eventarcTrigger template = "eventarc-{region}-{name}"
)

// Trigger is what the emulator learns of a function or an Eventarc trigger.
type Trigger struct {
	Name spec.Name
	wire.Trigger
}

var triggerReaders = map[string]func(Resource) Trigger{
	"google_cloudfunctions_function":  Resource.firstGeneration,
	"google_cloudfunctions2_function": Resource.secondGeneration,
	"google_eventarc_trigger":         Resource.eventarc,
}

// MayHaveTrigger reports whether Trigger can find one in a resource of a type.
func MayHaveTrigger(typeName string) bool { return triggerReaders[typeName] != nil }

// Trigger reads the planned value, which must be complete. If the emulator cannot send
// the trigger's events, it reports false, but EventType is set.
func (r Resource) Trigger() (t Trigger, served bool) {
	if !MayHaveTrigger(r.Type) || r.Planned.IsNull() {
		return t, false
	}
	t = triggerReaders[r.Type](r)
	_, ofObject := spec.FindObjectEvent(t.EventType)
	if ofObject || t.Topic == t.Name.Path(spec.KindTopic) {
		t.Topic = ""
	}
	if !ofObject {
		t.Bucket = ""
	}
	ofMessage := t.EventType == spec.PublishedCloudEvent || t.EventType == spec.PublishedBackground
	return t, t.URL != "" && (ofMessage || t.Bucket != "")
}

func (r Resource) triggerName(name template) spec.Name {
	return spec.Name{Project: r.Project(), ID: r.expand(name, nil)}
}

// olderEventTypes has those that the first generation also takes.
var olderEventTypes = map[string]string{"providers/cloud.pubsub/eventTypes/topic.publish": spec.PublishedBackground}

func (r Resource) firstGeneration() Trigger {
	event := first(r.Planned, "event_trigger")
	source := Text(event, "resource")
	return Trigger{r.triggerName(functionTrigger), wire.Trigger{
		EventType: cmp.Or(olderEventTypes[Text(event, "event_type")], Text(event, "event_type")),
		Topic:     source,
		Bucket:    path.Base(source),
		URL:       r.expand(functionURL, nil),
		Retries:   attribute(first(event, "failure_policy"), "retry").RawEquals(cty.True),
	}}
}

func (r Resource) secondGeneration() Trigger {
	event := first(r.Planned, "event_trigger")
	return Trigger{r.triggerName(functionTrigger), wire.Trigger{
		EventType:           Text(event, "event_type"),
		Topic:               Text(event, "pubsub_topic"),
		Bucket:              criterion(event, "event_filters", "bucket"),
		URL:                 cloud.RunURL(r.Project(), r.shortName()),
		ServiceAccountEmail: emailOf(Text(event, "service_account_email")),
		Retries:             Text(event, "retry_policy") == "RETRY_POLICY_RETRY",
	}}
}

func (r Resource) eventarc() Trigger {
	destination := first(r.Planned, "destination")
	url := Text(first(destination, "http_endpoint"), "uri")
	if service := first(destination, "cloud_run_service"); !service.IsNull() {
		url = cloud.RunURL(r.Project(), path.Base(Text(service, "service")))
		if within := Text(service, "path"); within != "" {
			url += "/" + strings.TrimPrefix(within, "/")
		}
	}
	return Trigger{r.triggerName(eventarcTrigger), wire.Trigger{
		EventType:           criterion(r.Planned, "matching_criteria", "type"),
		Topic:               Text(first(first(r.Planned, "transport"), "pubsub"), "topic"),
		Bucket:              criterion(r.Planned, "matching_criteria", "bucket"),
		URL:                 url,
		ServiceAccountEmail: emailOf(Text(r.Planned, "service_account")),
		Retries:             !attribute(first(r.Planned, "retry_policy"), "max_attempts").RawEquals(cty.NumberIntVal(1)),
	}}
}

// emailOf takes an address, or an account's full path.
func emailOf(account string) string { return account[strings.LastIndex(account, "/")+1:] }

// attribute returns null if the object is null, or if this version of the provider lacks the attribute.
func attribute(object cty.Value, name string) cty.Value {
	if object.IsNull() || !object.Type().HasAttribute(name) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return object.GetAttr(name)
}

func blocks(object cty.Value, name string) []cty.Value {
	if list := attribute(object, name); !list.IsNull() {
		return list.AsValueSlice()
	}
	return nil
}

// first returns the first block of a name, or null.
func first(object cty.Value, name string) cty.Value {
	return append(blocks(object, name), cty.NullVal(cty.DynamicPseudoType))[0]
}

// criterion returns the value that some blocks demand of an event's attribute.
func criterion(object cty.Value, name, wanted string) string {
	for _, block := range blocks(object, name) {
		if Text(block, "attribute") == wanted {
			return Text(block, "value")
		}
	}
	return ""
}
