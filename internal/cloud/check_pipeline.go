package cloud

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// checkPublishers checks a project's jobs and notifications.
func (r *report) checkPublishers(project string) {
	jobs, _, _ := r.cloud.broker.Jobs(broker.Query{Project: project}) // Only a page's token can be refused.
	for _, j := range jobs {
		if j.Request != nil {
			_, err := r.cloud.RouteJob(&j.Job)
			r.addIfHeld(err, j.Path(), project, j.Request.URL)
		} else {
			r.checkPublisher(j.Path(), "Every run fails", j.Publish.Topic, r.cloud.missingForJob(&j.Job))
		}
	}
	for _, n := range r.cloud.NotificationsIn(project) {
		r.checkPublisher(n.Path(), "Nothing is published", n.Topic, r.cloud.missingForNotification(n))
	}
}

func (r *report) checkPublisher(path, consequence string, topic spec.Name, missing []need) {
	if _, err := r.cloud.broker.Topic(topic); err != nil {
		r.add(path, consequence+": "+err.Error()+".", topicHCL(topic, &spec.Metadata{Creator: spec.CreatorGoogle}))
		return
	}
	r.addNeeds(path, consequence, missing)
}

// addIfHeld takes the error of routing a URL.
func (r *report) addIfHeld(routing error, path, project, url string) {
	if routing != nil {
		problem := "Nothing is sent here, because no local handler is mapped to " + MappableName(url) + "."
		r.add(path, problem, "# Start your handler, then run: "+mapCommand(project, url)+"\n")
	}
}
