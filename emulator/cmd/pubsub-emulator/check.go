package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

type checkCommand struct {
	scope
	connection
}

// Run fails if there is a finding. It also fails for a project that holds nothing, so that
// a mistyped name does not pass in CI.
func (c *checkCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	projects, err := c.api.Projects(ctx)
	if err != nil {
		return err
	}
	if len(projects) > 0 && !slices.Contains(projects, project) {
		return fmt.Errorf("project %s holds nothing to check; choose one of %s with --project", project, strings.Join(projects, ", "))
	}
	result, err := c.api.Check(ctx, project)
	if err != nil {
		return err
	}
	if len(result.Findings) == 0 {
		if err := c.print(streams, result, plain.Line("No problems found in project "+project+".")); err != nil {
			return err
		}
		return c.remarkOnStandIns(ctx, streams, project)
	}
	// The problems are comments, so the output is a file of HCL.
	var text plain.Table
	for _, finding := range result.Findings {
		for each := range strings.SplitSeq("# "+finding.Resource+"\n# "+finding.Problem+"\n"+finding.Remedy, "\n") {
			text = append(text, []string{each})
		}
	}
	if err := c.print(streams, result, text); err != nil {
		return err
	}
	return fmt.Errorf("found %s in project %s", english.Plural(len(result.Findings), "problem", ""), project)
}

func (c *checkCommand) remarkOnStandIns(ctx context.Context, streams stdio, project string) error {
	standIns, err := c.api.StandIns(ctx, project)
	if len(standIns) > 0 {
		count := english.Plural(len(standIns), "stand-in was", "stand-ins were")
		streams.remark("%s not checked; see \"%s list stand-ins\".", count, program)
	}
	return err
}
