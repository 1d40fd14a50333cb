package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type faultCommand struct {
	Add    faultAddCommand    `cmd:"" help:"Put a fault in force."`
	List   faultListCommand   `cmd:"" help:"List a project's faults, with their hits."`
	Remove faultRemoveCommand `cmd:"" help:"End a fault."`
}

type faultAddCommand struct {
	Name         string   `arg:"" help:"A name or a full path."`
	Effect       string   `required:"" placeholder:"EFFECT" help:"One of ${effects}."`
	Topic        string   `scope:"" placeholder:"NAME" help:"Only this topic and its subscriptions."`
	Subscription string   `scope:"" placeholder:"NAME" help:"Only this subscription."`
	Times        *int64   `placeholder:"N" help:"Fire at most this many times."`
	Probability  *float64 `placeholder:"P" help:"Fire with this chance, above 0 and at most 1."`
	Seed         int64    `placeholder:"N" help:"The same seed and the same calls give the same run."`
	Code         string   `placeholder:"STATUS" help:"The gRPC status name of the error; else UNAVAILABLE."`
	Delay        string   `placeholder:"DURATION" help:"How much latency, such as 500ms."`

	FilterTag        string `scope:"" xor:"filter" placeholder:"TAGS" help:"Only messages with one of these tags, such as 'paid || sent'."`
	FilterSQL        string `scope:"" xor:"filter" name:"filter-sql" placeholder:"SQL" help:"Only messages that match this SQL92 expression."`
	FilterAttributes string `scope:"" xor:"filter" placeholder:"FILTER" help:"Only messages that match this filter in Google's syntax."`
	scope
	connection
}

func (c *faultAddCommand) Run(ctx context.Context, streams stdio) error {
	name, err := c.name(spec.KindFault, c.Name)
	if err != nil {
		return err
	}
	fault, err := c.api.CreateFault(ctx, name, wire.Fault{
		Effect:       c.Effect,
		Topic:        c.Topic,
		Subscription: c.Subscription,
		Times:        c.Times,
		Probability:  c.Probability,
		Seed:         c.Seed,
		Code:         c.Code,
		Delay:        c.Delay,
		Filter:       &wire.Filter{Tag: c.FilterTag, SQL: c.FilterSQL, Attributes: c.FilterAttributes},
	})
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Added fault %s: %s on %s, %s.", name.ID, fault.Action(), fault.Scope(), fault.Frequency())
	return c.print(streams, fault, plain.Line(summary))
}

type faultListCommand struct {
	scope
	connection
}

func (c *faultListCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	faults, err := c.api.Faults(ctx, project)
	if err != nil {
		return err
	}
	if len(faults) == 0 && !c.JSON {
		streams.remark("Project %s has no faults.", project)
	}
	rows := plain.Tabulate(faults, []string{"NAME", "EFFECT", "ON", "FIRES", "HITS"}, func(f wire.Fault) []string {
		return []string{f.Name, f.Action(), f.Scope(), f.Frequency(), strconv.FormatInt(f.HitCount, 10)}
	})
	return c.print(streams, wire.Faults{Faults: faults}, rows)
}

type faultRemoveCommand struct {
	Name string `arg:"" help:"A name or a full path."`
	scope
	connection
}

func (c *faultRemoveCommand) Run(ctx context.Context, streams stdio) error {
	name, err := c.name(spec.KindFault, c.Name)
	if err != nil {
		return err
	}
	if err := c.api.DeleteFault(ctx, name); err != nil {
		return err
	}
	return c.print(streams, wire.Empty{}, plain.Line("Removed fault "+name.ID+"."))
}
