package cloud

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// need is a grant, with where it may be given.
type need struct {
	spec.Grant
	// service is the one whose agent needs it, and agent that agent's project, unless the grant names an account.
	service, agent string
	// origins are the projects that the agent's was copied from. Their agents' grants count for it.
	origins []string
	// holders are the resources whose policies can give it.
	holders []Resource
	// member is the type in hashicorp/google that gives it, and arguments are the names and
	// values by which that finds the resource.
	member    string
	arguments []argument
}

func (c *Cloud) newNeed(grant spec.Grant, service, project string) need {
	return need{Grant: grant, service: service, agent: project, origins: c.lineageOf(project).Origins}
}

func (n need) account() string { return cmp.Or(n.Account, AgentOf(n.service, n.agent)) }

// String says what is missing.
func (n need) String() string { return n.account() + " lacks " + n.Role + " on " + n.Resource }

// missing returns those of a resource's grants that no policy gives. It asks none of a
// resource that Google's API did not create.
func (c *Cloud) missing(of *spec.Metadata, grants []spec.Grant) (missing []need) {
	if of.Creator != spec.CreatorGoogle {
		return nil
	}
	for _, grant := range grants {
		missing = append(missing, c.locate(of, grant).unlessGiven()...)
	}
	return missing
}

func (n need) unlessGiven() []need {
	if slices.ContainsFunc(n.holders, n.isGivenBy) {
		return nil
	}
	return []need{n}
}

// missingForJob returns the grant that a job needs to publish, if it lacks that. Enabling Cloud
// Scheduler gives its agent a role that has it.
func (c *Cloud) missingForJob(j *spec.Job) []need {
	if j.Publish == nil || Text(c.Service(j.Name.Project, SchedulerService).Fields, "state") == Enabled {
		return nil
	}
	return c.toPublish(SchedulerService, j.Name.Project, j.Publish.Topic).unlessGiven()
}

func (c *Cloud) missingForNotification(n Notification) []need {
	if n.Exempt {
		return nil
	}
	return c.toPublish(StorageService, c.ownerOf(n), n.Topic).unlessGiven()
}

// toPublish returns what the agent of a project's service needs to publish to a topic.
func (c *Cloud) toPublish(service, project string, name spec.Name) need {
	n := c.newNeed(spec.Grant{Resource: name.Path(spec.KindTopic), Role: spec.RolePublisher}, service, project)
	topic, _ := c.broker.Topic(name) // A missing topic has no policy.
	c.locateInPubSub(&n, spec.KindTopic, name, topic.Metadata)
	if topic.Creator == spec.CreatorTrigger || topic.Creator == "" {
		// No configuration can refer to the topic.
		n.Resource = spec.ProjectPath(name.Project)
		n.member = "google_project_iam_member"
		n.arguments = []argument{{"project", name.Project}}
	}
	return n
}

// locate finds where a grant of a topic or a subscription may be given.
func (c *Cloud) locate(of *spec.Metadata, grant spec.Grant) need {
	n := c.newNeed(grant, PubSubService, of.Name.Project)
	switch grant.Setting {
	case spec.GrantForDeadLetterTopic:
		name, _ := spec.ParsePath("", spec.KindTopic, grant.Resource)
		topic, _ := c.broker.Topic(name) // A missing topic has no policy.
		c.locateInPubSub(&n, spec.KindTopic, name, topic.Metadata)
	case spec.GrantForSubscription:
		c.locateInPubSub(&n, spec.KindSubscription, of.Name, *of)
	case spec.GrantForBucket:
		bucket := c.load(grant.Resource)
		n.holders = []Resource{bucket, c.load(spec.ProjectPath(cmp.Or(bucket.Name.Project, of.Name.Project)))}
		n.member = "google_storage_bucket_iam_member"
		n.arguments = []argument{{"bucket", strings.TrimPrefix(grant.Resource, spec.BucketPrefix)}}
	case spec.GrantForTable:
		c.locateTable(&n)
	case spec.GrantForKey:
		ring, _, _ := strings.Cut(grant.Resource, "/cryptoKeys/")
		project, _, _ := strings.Cut(ring, "/locations/")
		n.holders = []Resource{c.load(grant.Resource), c.load(ring), c.load(project)}
		n.member = "google_kms_crypto_key_iam_member"
		n.arguments = []argument{{"crypto_key_id", grant.Resource}}
	}
	return n
}

func (c *Cloud) locateInPubSub(n *need, kind spec.Kind, name spec.Name, metadata spec.Metadata) {
	n.holders = []Resource{{Metadata: metadata}, c.load(spec.ProjectPath(name.Project))}
	n.member = "google_pubsub_" + string(kind) + "_iam_member"
	n.arguments = []argument{{"project", name.Project}, {string(kind), name.ID}}
}

func (c *Cloud) locateTable(n *need) {
	parts := strings.SplitN(n.Resource, "/", 6) // projects/P/datasets/D/tables/T
	project, datasetID, tableID := parts[1], parts[3], parts[5]
	table := c.load(n.Resource)
	n.holders = []Resource{table, c.load(spec.DatasetPath(project, datasetID)), c.load(spec.ProjectPath(project))}
	n.arguments = []argument{{"project", project}}
	if table.Fields == nil {
		// Until the export may create the table, it has no policy.
		n.member = "google_project_iam_member"
		return
	}
	n.member = "google_bigquery_table_iam_member"
	n.arguments = append(n.arguments, argument{"dataset_id", datasetID}, argument{"table_id", tableID})
}

// including lists the roles that hold the permissions for which Pub/Sub needs a role.
func including(role string) []string {
	pubsub := []string{"roles/pubsub.editor", "roles/pubsub.admin", "roles/editor", "roles/owner"}
	storage := []string{"roles/storage.admin", "roles/storage.legacyBucketWriter", "roles/storage.legacyBucketOwner"}
	return append(map[string][]string{
		spec.RolePublisher:     append([]string{"roles/cloudscheduler.serviceAgent"}, pubsub...),
		spec.RoleSubscriber:    pubsub,
		spec.RoleObjectCreator: append([]string{"roles/storage.objectUser", "roles/storage.objectAdmin"}, storage...),
		spec.RoleBucketReader:  append([]string{"roles/storage.bucketViewer"}, storage...),
		spec.RoleDataEditor:    {"roles/bigquery.dataOwner", "roles/bigquery.admin", "WRITER", "OWNER"},
		spec.RoleKeyUser:       {"roles/cloudkms.cryptoOperator", "roles/owner"},
	}[role], role)
}

// isGivenBy reports whether a resource's policy gives the grant. A condition counts as met.
func (n need) isGivenBy(holder Resource) bool {
	roles := including(n.Role)
	for _, binding := range PolicyOf(holder.Metadata).GetBindings() {
		if slices.Contains(roles, binding.GetRole()) && slices.ContainsFunc(binding.GetMembers(), n.isMetBy) {
			return true
		}
	}
	// A dataset has an access list in place of a policy.
	access, _ := holder.Fields["access"].([]any)
	return slices.ContainsFunc(access, func(each any) bool {
		entry, _ := each.(Object)
		isMember := n.isMetBy("serviceAccount:"+Text(entry, "userByEmail")) || n.isMetBy(Text(entry, "iamMember"))
		return isMember && slices.Contains(roles, Text(entry, "role"))
	})
}

func (n need) isMetBy(member string) bool {
	isAccountIn := func(project string) bool {
		return strings.EqualFold(member, "serviceAccount:"+cmp.Or(n.Account, AgentOf(n.service, project)))
	}
	return isAccountIn(n.agent) || slices.ContainsFunc(n.origins, isAccountIn) || member == "allUsers" || member == "allAuthenticatedUsers"
}
