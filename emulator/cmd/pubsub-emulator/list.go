package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type listCommand struct {
	Kinds []string `arg:"" name:"kind" enum:"topics,subscriptions,schemas,snapshots,buckets,tables,keys,jobs,mappings,stand-ins,projects" optional:"" help:"Any of ${enum}. The default is the first two."`
	scope
	connection
}

func (c *listCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	if len(c.Kinds) == 0 {
		c.Kinds = []string{"topics", "subscriptions"}
	}
	result := map[string]any{}
	var text plain.Table
	for _, kind := range c.Kinds {
		items, rows, err := c.fetch(ctx, kind, project)
		if err != nil {
			return err
		}
		if len(text) > 0 && len(rows) > 0 {
			text = append(text, []string{""})
		}
		result[strings.Replace(kind, "stand-ins", "standIns", 1)] = items // As the API spells it.
		text = append(text, rows...)
	}
	if len(text) == 0 && !c.JSON {
		streams.remark("%s", c.explainEmptyList(ctx, project))
	}
	return c.print(streams, result, text)
}

// explainEmptyList points to other projects only if they could hold what was asked for.
func (c *listCommand) explainEmptyList(ctx context.Context, project string) string {
	nothing := "There are no " + strings.Join(c.Kinds, " or ")
	inProject := func(kind string) bool {
		return !slices.Contains([]string{"buckets", "tables", "keys", "projects"}, kind)
	}
	if !slices.ContainsFunc(c.Kinds, inProject) {
		return nothing + "."
	}
	nothing += " for project " + project + "."
	projects, _ := c.api.Projects(ctx) // They are only for the hint.
	if slices.ContainsFunc(projects, func(other string) bool { return other != project }) {
		nothing += fmt.Sprintf(" See the projects in use with \"%s list projects\".", program)
	}
	return nothing
}

func (c *listCommand) fetch(ctx context.Context, kind, project string) (any, plain.Table, error) {
	switch kind {
	case "topics":
		topics, err := c.api.Topics(ctx, project)
		return topics, plain.Tabulate(topics, []string{"TOPIC", "RETENTION", "RETAINED", "SUBSCRIPTIONS", "CREATOR"}, topicRow), err
	case "subscriptions":
		subscriptions, err := c.api.Subscriptions(ctx, project)
		for _, s := range subscriptions {
			maskSecrets(s.PushConfig)
		}
		header := []string{"SUBSCRIPTION", "TOPIC", "TYPE", "UNPROCESSED", "EXHAUSTED", "STATUS"}
		return subscriptions, plain.Tabulate(subscriptions, header, subscriptionRow), err
	case "schemas":
		schemas, err := c.api.Schemas(ctx, project)
		return schemas, plain.Tabulate(schemas, []string{"SCHEMA", "TYPE", "REVISIONS", "NEWEST"}, func(s wire.Schema) []string {
			return []string{s.Name, s.Type, strconv.Itoa(len(s.Revisions)), s.RevisionID}
		}), err
	case "snapshots":
		snapshots, err := c.api.Snapshots(ctx, project)
		return snapshots, plain.Tabulate(snapshots, []string{"SNAPSHOT", "TOPIC", "EXPIRES"}, func(s wire.Snapshot) []string {
			return []string{s.Name, s.Topic, plain.Time(s.ExpiresAt)}
		}), err
	case "buckets":
		buckets, err := c.api.Buckets(ctx)
		return buckets, plain.Tabulate(buckets, []string{"BUCKET", "LOCATION"}, func(b wire.Bucket) []string {
			return []string{b.Name, b.Location}
		}), err
	case "keys":
		keys, err := c.api.Keys(ctx)
		return keys, plain.Tabulate(keys, []string{"KEY", "ENABLED"}, func(k wire.Key) []string {
			return []string{k.Name, strconv.FormatBool(k.Enabled)}
		}), err
	case "tables":
		tables, err := c.api.Tables(ctx, project)
		return tables, plain.Tabulate(tables, []string{"TABLE"}, func(t wire.Table) []string { return []string{t.Name} }), err
	case "jobs":
		jobs, err := c.api.Jobs(ctx, project)
		return jobs, plain.Tabulate(jobs, []string{"JOB", "LOCATION", "SCHEDULE", "TARGET", "NEXT RUN", "LAST RUN", "STATUS"}, jobRow), err
	case "mappings":
		mappings, err := c.api.Mappings(ctx, project)
		return mappings, plain.Tabulate(mappings, []string{"FROM", "TO", "IN"}, mappingRow), err
	case "stand-ins":
		standIns, err := c.api.StandIns(ctx, project)
		return standIns, plain.Tabulate(standIns, []string{"STAND-IN", "TYPE", "ADDRESS"}, func(s wire.StandIn) []string {
			return []string{s.Name, s.Type, s.Address}
		}), err
	default:
		projects, err := c.api.Projects(ctx)
		return projects, plain.Tabulate(projects, []string{"PROJECT"}, func(name string) []string { return []string{name} }), err
	}
}

func maskSecrets(push *wire.PushConfig) {
	if push == nil {
		return
	}
	push.PushEndpoint = spec.MaskEndpoint(push.PushEndpoint)
	if push.OIDC != nil {
		push.OIDC.Audience = spec.MaskEndpoint(push.OIDC.Audience)
	}
}

func topicRow(t wire.Topic) []string {
	retention := showDuration(t.MessageRetentionDuration)
	return []string{t.Name, retention, fmt.Sprint(t.RetainedMessageCount), strconv.Itoa(t.SubscriptionCount), t.Creator}
}

func subscriptionRow(s wire.Subscription) []string {
	status := showStatus(s.Status, s.StatusMessage)
	unprocessed := fmt.Sprint(s.UnprocessedMessageCount)
	exhausted := fmt.Sprint(s.ExhaustedMessageCount)
	return []string{s.Name, s.Topic, strings.ToLower(s.SubscriptionType), unprocessed, exhausted, status}
}

// showDuration turns the API's seconds into days, hours and minutes.
func showDuration(text string) string {
	if d, err := spec.ParseDuration("", text); err == nil {
		return spec.FormatDuration(d)
	}
	return text
}
