package main

import (
	"context"
	"errors"

	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

type advanceCommand struct {
	By        duration `arg:"" name:"duration" help:"How far, such as 90s, 10m or 1d12h. 0s only shows the time."`
	Project   *string  `placeholder:"NAME" help:"Move only this project's clock. Without the flag every clock moves, whatever PUBSUB_PROJECT_ID says."`
	EndLeases bool     `help:"Let the leases that open streams hold end at their deadlines too."`
	connection
}

func (c *advanceCommand) Run(ctx context.Context, streams stdio) (err error) {
	var project string
	if c.Project != nil {
		if project, err = (scope{c.Project}).project(); err != nil {
			return err
		}
	}
	advanced, err := c.api.AdvanceWith(ctx, wire.Advance{By: spec.FormatDuration(c.By.Duration), Project: project, EndLeases: c.EndLeases})
	if err != nil {
		return err
	}
	err = c.print(streams, advanced, plain.Line(plain.Time(advanced.Now)))
	if err != nil || c.JSON {
		return err
	}
	if advanced.ExpiredMessageCount > 0 {
		streams.remark("%s expired.", english.Plural(int(advanced.ExpiredMessageCount), "message", ""))
	}
	for _, name := range advanced.DeletedSubscriptions {
		streams.remark("Deleted %s, which went unused for its whole lifetime.", name)
	}
	return nil
}

type resetCommand struct {
	All bool `help:"Delete every project, bucket, table and key, and take every clock back to real time. Nothing on an S3 server is deleted."`
	scope
	connection
}

// Validate is called by kong.
func (c *resetCommand) Validate() error {
	if c.All && c.Project != nil {
		return errors.New("--all and --project cannot be used together")
	}
	return nil
}

func (c *resetCommand) Run(ctx context.Context, streams stdio) error {
	if c.All {
		if err := c.api.ResetAll(ctx); err != nil {
			return err
		}
		return c.print(streams, wire.Reset{All: true}, plain.Line("The emulator is empty, and its clock shows real time."))
	}
	project, err := c.project()
	if err != nil {
		return err
	}
	if err := c.api.Reset(ctx, project); err != nil {
		return err
	}
	summary := "Project " + project + " is empty. Buckets and tables were kept, unless a copy made them."
	return c.print(streams, wire.Reset{Project: project}, plain.Line(summary))
}

type waitCommand struct {
	Subscriptions []string `arg:"" optional:"" name:"subscription" help:"Names or full paths; else all of the project's."`
	Until         string   `enum:"drained,idle" default:"drained" help:"drained: nothing is unprocessed. idle: nothing is leased or due."`
	Timeout       duration `default:"10s" help:"Fail after this long, and say what is left."`
	scope
	connection
}

func (c *waitCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	request := wire.Wait{Subscriptions: c.Subscriptions, Until: c.Until, Timeout: spec.FormatDuration(c.Timeout.Duration)}
	if err := c.api.Wait(ctx, project, request); err != nil {
		return err
	}
	return c.print(streams, wire.Empty{}, nil)
}

type healthCommand struct {
	Wait duration `placeholder:"DURATION" help:"Keep trying for this long, for an emulator that is starting."`
	connection
}

const (
	// healthTimeout bounds one try, for a port that accepts and stays silent.
	healthTimeout = 5 * time.Second
	healthPause   = 100 * time.Millisecond
)

func (c *healthCommand) Run(ctx context.Context, streams stdio) error {
	deadline := time.Now().Add(c.Wait.Duration)
	for {
		try, cancel := context.WithTimeout(ctx, healthTimeout)
		version, err := c.api.Health(try)
		cancel()
		if err == nil {
			ready := map[string]string{"endpoint": c.api.Endpoint(), "version": version}
			return c.print(streams, ready, plain.Line(readyLine(version, c.api.Endpoint())))
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(healthPause)
	}
}
