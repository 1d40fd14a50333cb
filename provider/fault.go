package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/provider/internal/backend"
)

var (
	_ fullResource                        = (*faultResource)(nil)
	_ resource.ResourceWithValidateConfig = (*faultResource)(nil)
	_ model[faultModel, backend.Fault]    = faultModel{}
)

type faultResource struct {
	managed[faultModel, backend.Fault]
}

type faultModel struct {
	identityModel
	Effect       types.String   `tfsdk:"effect"`
	Topic        types.String   `tfsdk:"topic"`
	Subscription types.String   `tfsdk:"subscription"`
	Times        types.Int64    `tfsdk:"times"`
	Probability  types.Float64  `tfsdk:"probability"`
	Seed         types.Int64    `tfsdk:"seed"`
	Filter       *filterModel   `tfsdk:"filter"`
	Code         types.String   `tfsdk:"code"`
	Delay        types.String   `tfsdk:"delay"`
	HitCount     types.Int64    `tfsdk:"hit_count"`
	Timeouts     *timeoutsModel `tfsdk:"timeouts"`
}

func (*faultResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	text := func(description string, check rule) schema.StringAttribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: []validator.String{check}}
	}
	filter := filterAttribute()
	filter.MarkdownDescription = "Narrows the fault to some messages, as a subscription's filter does."
	resp.Schema = schema.Schema{
		MarkdownDescription: "Makes the emulator misbehave in one project, as production can. " +
			"With neither `times` nor `probability` it fires always. " +
			"A change of any setting but `timeouts` replaces the fault. It needs the `emulator` backend.",
		Attributes: withTimeouts(ctx, withIdentity(spec.KindFault, attributes{
			"effect": requiredText("One of "+spec.EffectNames()+". The [testing guide](../guides/faults.md#faults) says what each does.",
				textRule(func(e spec.Effect) error { return spec.CheckOneOf("effect", e, spec.Effects()...) })),
			"topic":        text("Only this topic and its subscriptions, by id or by name.", referenceRule(spec.KindTopic)),
			"subscription": text("Only this subscription, by id or by name.", referenceRule(spec.KindSubscription)),
			"times":        optionalLimit("The most that it fires.", numberRule(spec.CheckFaultTimes)),
			"probability":  schema.Float64Attribute{MarkdownDescription: "Its chance on each occasion, above 0 and at most 1.", Optional: true},
			"seed":         optionalNumber("The same seed and the same calls give the same run.", 0, nil),
			"filter":       filter,
			"code": text("For an effect that is an error, a gRPC status name. Defaults to `UNAVAILABLE`.", namedRule(func(field, name string) error {
				return spec.CheckOneOf(field, name, spec.CodeNames()...)
			})),
			"delay":     text("For `latency`, how much, such as `500ms`.", durationRule(checkPositive)),
			"hit_count": schema.Int64Attribute{MarkdownDescription: "How often it had fired at the last refresh.", Computed: true},
		})),
	}
}

func (*faultResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config faultModel
	if !getKnown(ctx, req.Config, &config, &resp.Diagnostics) {
		return
	}
	refuse(&resp.Diagnostics, config.Filter.check(req.Config.Raw))
	for _, given := range config.Filter.expressions() {
		if given.Expression == "" && known(req.Config.Raw, "filter") {
			refuse(&resp.Diagnostics, spec.Invalid("filter", "has an empty expression; give it one, or leave the filter out to mean all messages"))
		}
	}
	if !config.Probability.IsNull() {
		refuse(&resp.Diagnostics, spec.CheckFaultProbability(config.Probability.ValueFloat64()))
	}
	if resp.Diagnostics.HasError() || !known(req.Config.Raw, "effect", "delay") {
		return
	}
	// The attributes' own rules check the names, and the emulator their project.
	settings := config.Settings().Fault
	placeholder := spec.Name{Project: client.DefaultProject, ID: "fault"}
	for _, name := range []*spec.Name{&settings.Topic, &settings.Subscription} {
		if !name.IsZero() {
			*name = placeholder
		}
	}
	settings.Name = placeholder
	refuse(&resp.Diagnostics, settings.Validate())
}

func (r *faultResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if r.session.google && !req.Plan.Raw.IsNull() {
		report(&resp.Diagnostics, "Cannot plan the fault", backend.NoFaults{}.Err())
	} else if r.planName(ctx, req, resp) {
		replaceOnChange(req, resp, "effect", "topic", "subscription", "times", "probability", "seed", "filter", "code", "delay")
	}
}

func (faultModel) Kind() spec.Kind { return spec.KindFault }

func (m faultModel) Settings() backend.Fault {
	project := m.Project.ValueString()
	code, _ := spec.ParseCode("code", m.Code.ValueString()) // Its rule has checked it.
	return backend.Fault{Fault: spec.Fault{
		Metadata: spec.Metadata{Name: m.name()}, Effect: spec.Effect(m.Effect.ValueString()),
		Topic: nameOf(spec.KindTopic, project, m.Topic), Subscription: nameOf(spec.KindSubscription, project, m.Subscription),
		Times: m.Times.ValueInt64(), Probability: m.Probability.ValueFloat64(), Seed: m.Seed.ValueInt64(),
		Filter: m.Filter.settings(), Code: code, Delay: durationOf(m.Delay),
	}}
}

func (m faultModel) Refreshed(actual backend.Fault) faultModel {
	project := actual.Name.Project
	next := faultModel{
		identityModel: newIdentityModel(spec.KindFault, actual.Metadata),
		Effect:        types.StringValue(string(actual.Effect)),
		Times:         limitValue(actual.Times),
		Seed:          types.Int64Value(actual.Seed),
		Filter:        m.Filter.refreshed(actual.Filter),
		HitCount:      types.Int64Value(actual.Hits),
		Timeouts:      m.Timeouts,
	}
	if !actual.Topic.IsZero() {
		next.Topic = spellReference(spec.KindTopic, project, m.Topic, actual.Topic)
	}
	if !actual.Subscription.IsZero() {
		next.Subscription = spellReference(spec.KindSubscription, project, m.Subscription, actual.Subscription)
	}
	// Terraform's numbers are more exact than the emulator's.
	next.Probability = m.Probability
	if actual.Probability != m.Probability.ValueFloat64() {
		next.Probability = types.Float64Value(actual.Probability)
	}
	if actual.Code != 0 && (actual.Code != spec.Unavailable || !m.Code.IsNull()) {
		next.Code = types.StringValue(actual.Code.Name())
	}
	if actual.Delay != 0 {
		next.Delay = spellDuration(m.Delay, actual.Delay)
	}
	return next
}

func (faultModel) Collection(api backend.Backend) backend.Collection[backend.Fault] {
	return api.Faults()
}
