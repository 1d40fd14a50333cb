package cloudapi

import (
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) routeProjects(r routes) {
	const project, services = "/projects/{project}", "/projects/{project}/services"
	r.add("GET", project+"/billingInfo", with(a.project, func(_ call, p cloud.Resource) (any, error) {
		return object{
			"name": p.Name.ID + "/billingInfo", "projectId": p.Name.Project,
			"billingAccountName": "billingAccounts/000000-000000-000000", "billingEnabled": true,
		}, nil
	}))
	r.refuse(project+"/billingInfo", "cloudbilling")

	r.add("GET", services, with(a.project, a.listServices))
	r.add("GET", services+"/{service}", with(a.project, func(c call, p cloud.Resource) (any, error) {
		return a.Cloud.Service(p.Name.Project, c.variable("service")), nil
	}))
	r.add("POST", services+"/{service}:enable", with(a.project, func(c call, p cloud.Resource) (any, error) {
		return a.switchServices(c, p, cloud.Enabled, c.variable("service"))
	}))
	r.add("POST", services+"/{service}:disable", with(a.project, func(c call, p cloud.Resource) (any, error) {
		return a.switchServices(c, p, cloud.Disabled, c.variable("service"))
	}))
	r.add("POST", services+":batchEnable", with(a.project, a.enableServices))
	r.add("POST", services+"/{service}:generateServiceIdentity", with(a.project, serviceIdentity))
	r.refuse(services, "serviceusage")
	r.refuse("/operations", "serviceusage")

	a.routePolicy(r, project, a.project)
	r.add("GET", project, with(a.project, show))
}

func (a *API) project(c call) (cloud.Resource, error) {
	return a.Cloud.FindProject(c.variable("project"))
}

func (a *API) listServices(c call, project cloud.Resource) (any, error) {
	filter := c.query("filter")
	if !slices.Contains([]string{"", "state:ENABLED", "state:DISABLED"}, filter) {
		return nil, spec.Invalid("filter", "is %.100q; it must be state:ENABLED or state:DISABLED", filter)
	}
	return page(c, "services", slices.DeleteFunc(a.Cloud.Services(project.Name.Project), func(service cloud.Resource) bool {
		return filter != "" && filter != "state:"+cloud.Text(service.Fields, "state")
	}))
}

// maxBatchServices is Google's limit.
const maxBatchServices = 20

func (a *API) enableServices(c call, project cloud.Resource) (any, error) {
	given, _ := c.body["serviceIds"].([]any)
	if len(given) > maxBatchServices {
		return nil, spec.Invalid("serviceIds", "holds %d services; one request may enable at most %d", len(given), maxBatchServices)
	}
	names := make([]string, len(given))
	for i := range given {
		names[i], _ = given[i].(string) // Anything else is refused as an empty name.
	}
	return a.switchServices(c, project, cloud.Enabled, names...)
}

func (a *API) switchServices(c call, project cloud.Resource, state string, names ...string) (any, error) {
	return finished(object{}), a.Cloud.SwitchServices(c.Context(), project.Name.Project, state, names...)
}

func serviceIdentity(c call, project cloud.Resource) (any, error) {
	agent := cloud.AgentOf(c.variable("service"), project.Name.Project)
	if agent == "" {
		const only = "the emulator has a service agent for Pub/Sub, Cloud Storage and Cloud Scheduler only, not for %.100q"
		return nil, spec.Errorf(spec.InvalidArgument, only, c.variable("service"))
	}
	return finished(object{"email": agent, "uniqueId": cloud.Number(project.Name.Project)}), nil
}

// finished returns a long-running operation that nobody needs to poll.
func finished(response object) object {
	return object{"name": "operations/noop.DONE_OPERATION", "done": true, "response": response}
}
