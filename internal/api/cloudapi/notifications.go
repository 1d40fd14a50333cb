package cloudapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// topicPrefix starts the name of a notification's topic.
const topicPrefix = "//" + cloud.PubSubService + "/"

// notification is Cloud Storage's JSON, which has these names in snake case.
type notification struct {
	Kind       string            `json:"kind"`
	ID         string            `json:"id"`
	SelfLink   string            `json:"selfLink"`
	Etag       string            `json:"etag"`
	Topic      string            `json:"topic"`
	Events     []string          `json:"event_types,omitempty"`
	Attributes map[string]string `json:"custom_attributes,omitempty"`
	Payload    string            `json:"payload_format"`
	Prefix     string            `json:"object_name_prefix,omitempty"`
}

func (a *API) routeNotifications(r routes) {
	const all = "/b/{bucket}/notificationConfigs"
	r.add("POST", all, with(a.bucket, a.addNotification))
	r.add("GET", all, with(a.bucket, func(c call, _ cloud.Resource) (any, error) {
		return object{"kind": "storage#notifications", "items": slice.Map(a.Cloud.Notifications(c.variable("bucket")), c.showNotification)}, nil
	}))
	r.add("GET DELETE", all+"/{id}", with(a.bucket, func(c call, _ cloud.Resource) (any, error) {
		n, err := a.Cloud.Notification(c.variable("bucket"), c.variable("id"))
		if err != nil || c.Method == http.MethodGet {
			return c.showNotification(n), err
		}
		return nil, a.Cloud.DeleteNotification(c.Context(), n)
	}))
	r.add("GET", "/projects/{project}/serviceAccount", with(a.project, func(_ call, p cloud.Resource) (any, error) {
		return object{"kind": "storage#serviceAccount", "email_address": cloud.AgentOf(cloud.StorageService, p.Name.Project)}, nil
	}))
}

func (a *API) addNotification(c call, _ cloud.Resource) (any, error) {
	var given notification
	body, _ := json.Marshal(c.body) // It came from JSON.
	if err := json.Unmarshal(body, &given); err != nil {
		return nil, spec.Errorf(spec.InvalidArgument, "the notification cannot be read: %.300v", err)
	}
	topic, err := spec.ParsePath("topic", spec.KindTopic, strings.TrimPrefix(given.Topic, topicPrefix))
	if err != nil {
		return nil, err
	}
	added, err := a.Cloud.AddNotification(c.Context(), cloud.Notification{
		Bucket: c.variable("bucket"), Topic: topic, Events: given.Events, Prefix: given.Prefix,
		Payload: cmp.Or(given.Payload, cloud.PayloadJSON), Attributes: given.Attributes,
	})
	return c.showNotification(added), err
}

func (c call) showNotification(n cloud.Notification) notification {
	id := strconv.Itoa(n.ID)
	return notification{
		Kind: "storage#notification", ID: id, Etag: id, SelfLink: c.origin() + "/storage/v1/b/" + n.Bucket + "/notificationConfigs/" + id,
		Topic: topicPrefix + n.Topic.Path(spec.KindTopic), Events: n.Events, Attributes: n.Attributes, Payload: n.Payload, Prefix: n.Prefix,
	}
}
