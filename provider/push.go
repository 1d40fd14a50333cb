package provider

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The methods of pushModel take nil for another delivery type.
type pushModel struct {
	Endpoint        types.String `tfsdk:"endpoint"`
	Password        types.String `tfsdk:"password"`
	Format          types.String `tfsdk:"format"`
	IncludeMetadata types.Bool   `tfsdk:"include_metadata"`
	OIDC            *oidcModel   `tfsdk:"oidc"`
}

type oidcModel struct {
	ServiceAccountEmail types.String `tfsdk:"service_account_email"`
	Audience            types.String `tfsdk:"audience"`
}

func pushAttribute() schema.SingleNestedAttribute {
	return optionalGroup("Sends each message to an HTTP endpoint.", attributes{
		"endpoint": requiredText("An `http://` or `https://` URL, which may name a user but no password. "+
			"A change takes effect on the backlog too. "+
			"An import or the data source shows `xxxxx` for a stored password or token, and that mask keeps it.", nil),
		"password": schema.StringAttribute{
			MarkdownDescription: "The password of the endpoint's user, for Basic authentication. " +
				"It cannot be read back, so the data source has `null`.",
			Optional:  true,
			Sensitive: true,
		},
		"format": optionalText("The shape of the request: `wrapped` is a JSON envelope and `unwrapped` the raw payload; "+
			"`google`, `smq_xml`, `smq_json` and `smq_simplified` are those vendors'. "+
			"`cloudevent` and `background` are what Google's functions of the second and the first generation get; "+
			"with `_object` after either, a bucket's notification is sent as an event about its file. "+
			"On the `google` backend it must be set, to `google` or `unwrapped`.",
			string(spec.DefaultPushFormat), textRule(spec.CheckPushFormat)),
		"include_metadata": optionalFlag("Sends the attributes and the `x-goog-pubsub-*` metadata as headers. For `unwrapped` only.", false),
		"oidc": optionalGroup("Adds a signed bearer token, which `/emulator/jwks.json` verifies. Not for the SMQ formats.", attributes{
			"service_account_email": requiredText("The token's `email` claim.", nil),
			"audience":              optionalText("The token's `aud` claim. Defaults to the endpoint.", "", nil),
		}),
	})
}

func (m *pushModel) check(config tftypes.Value) error {
	if m == nil {
		return nil
	}
	if err := m.checkEndpoint(); err != nil {
		return err
	}
	settings := m.settings()
	if m.OIDC == nil || !known(config, "push.oidc.service_account_email") {
		settings.OIDC = spec.OIDC{}
	} else if err := settings.OIDC.Validate(); err != nil {
		return err
	}
	if !known(config, "push.format") {
		return nil
	}
	return settings.CheckCombination()
}

func (m *pushModel) settings() *spec.Push {
	if m == nil {
		return nil
	}
	oidc := orZero(m.OIDC)
	return &spec.Push{
		Endpoint:        m.url(),
		Format:          cmp.Or(spec.PushFormat(m.Format.ValueString()), spec.DefaultPushFormat),
		IncludeMetadata: m.IncludeMetadata.ValueBool(),
		OIDC:            spec.OIDC{ServiceAccountEmail: oidc.ServiceAccountEmail.ValueString(), Audience: oidc.Audience.ValueString()},
	}
}

// refreshed keeps the secrets that it knows while actual has masks in their places.
func (m *pushModel) refreshed(actual *spec.Push) *pushModel {
	if actual == nil {
		return nil
	}
	push := &pushModel{
		Endpoint:        types.StringValue(actual.Endpoint),
		Format:          types.StringValue(string(actual.Format)),
		IncludeMetadata: types.BoolValue(actual.IncludeMetadata),
	}
	if m != nil && spec.MaskCredential(m.url()) == spec.MaskCredential(actual.Endpoint) {
		push.Endpoint = m.Endpoint
		push.Password = m.Password
	}
	if oidc := actual.OIDC; oidc != (spec.OIDC{}) {
		push.OIDC = &oidcModel{ServiceAccountEmail: types.StringValue(oidc.ServiceAccountEmail), Audience: types.StringValue(oidc.Audience)}
	}
	return push
}
