package cloud

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Number returns twelve digits that depend on the name alone, so a project has the same
// number in every emulator.
func Number(name string) string {
	sum := sha256.Sum256([]byte(name))
	return strconv.FormatUint(1e11+binary.BigEndian.Uint64(sum[:])%9e11, 10)
}

// The services that act in a project with an account of their own.
const (
	PubSubService    = "pubsub.googleapis.com"
	StorageService   = "storage.googleapis.com"
	SchedulerService = "cloudscheduler.googleapis.com"
)

// agentDomains has the part of each service agent's address that follows the project's number.
var agentDomains = map[string]string{
	PubSubService:    "@gcp-sa-pubsub" + accountDomain,
	StorageService:   "@gs-project-accounts" + accountDomain,
	SchedulerService: "@gcp-sa-cloudscheduler" + accountDomain,
}

// AgentOf returns the address that a service acts as in a project, or "" if it has none here.
func AgentOf(service, project string) string {
	if agentDomains[service] == "" {
		return ""
	}
	return "service-" + Number(project) + agentDomains[service]
}

// ServiceAgent returns the address that Pub/Sub acts as in a project.
func ServiceAgent(project string) string { return AgentOf(PubSubService, project) }

var projectNumber = regexp.MustCompile(`^\d{12}$`)

// FindProject finds every project that has a valid name: none needs to be created. Its
// number finds it too, once it holds anything.
func (c *Cloud) FindProject(id string) (Resource, error) {
	if projectNumber.MatchString(id) {
		known := c.broker.Projects()
		if at := slices.IndexFunc(known, func(project string) bool { return Number(project) == id }); at >= 0 {
			id = known[at]
		}
	}
	if stored := c.load(spec.ProjectPath(id)); stored.Fields != nil {
		return stored, nil
	}
	return newProject(id), spec.CheckProject("project", id)
}

func newProject(id string) Resource {
	return newResource(id, spec.ProjectPath(id), Object{"projectId": id, "name": id, "projectNumber": Number(id), "lifecycleState": "ACTIVE"})
}

var serviceName = idRule{regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,250}$`), "a name such as pubsub.googleapis.com"}

// Service returns a project's service. One that was never switched is disabled.
func (c *Cloud) Service(project, name string) Resource {
	path := spec.ProjectPath(project) + "/services/" + name
	if stored := c.load(path); stored.Fields != nil {
		return stored
	}
	parent := spec.ProjectPath(Number(project))
	return newResource(project, path, Object{
		"name": parent + "/services/" + name, "parent": parent, "config": Object{"name": name}, "state": Disabled,
	})
}

// Services returns those of a project that were ever switched.
func (c *Cloud) Services(project string) []Resource {
	return c.children(spec.ProjectPath(project) + "/services")
}

// SwitchServices makes services Enabled or Disabled. Only Cloud Scheduler's has a local effect: it gives the agent its role.
func (c *Cloud) SwitchServices(ctx context.Context, project, state string, names ...string) error {
	for _, name := range names {
		if err := serviceName.check("the service", name); err != nil {
			return err
		}
	}
	for _, name := range names {
		service := c.Service(project, name)
		service.Fields["state"] = state
		if _, err := c.Save(ctx, service); err != nil {
			return err
		}
	}
	return nil
}
