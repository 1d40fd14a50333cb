package cloud

import (
	"context"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

var _ flow.Policy = (*Cloud)(nil)

// MayPublish implements flow.Policy. Only a publish through Google's API needs the key's grant.
func (c *Cloud) MayPublish(caller string, t *spec.Topic) error {
	if !c.EnforceIAM || caller != spec.CreatorGoogle {
		return nil
	}
	return refusal(spec.FailedPrecondition, c.missing(&t.Metadata, t.Grants()))
}

// MayRun implements flow.Policy.
func (c *Cloud) MayRun(j *spec.Job) error {
	if !c.EnforceIAM {
		return nil
	}
	return refusal(spec.PermissionDenied, c.missingForJob(j))
}

// MayExport implements flow.Policy.
func (c *Cloud) MayExport(s *spec.Subscription) error {
	if !c.EnforceIAM {
		return nil
	}
	return refusal(spec.PermissionDenied, c.missing(&s.Metadata, s.ExportGrants()))
}

// MayDeadLetter implements flow.Policy.
func (c *Cloud) MayDeadLetter(s *spec.Subscription) error {
	if !c.EnforceIAM {
		return nil
	}
	return refusal(spec.PermissionDenied, c.missing(&s.Metadata, s.DeadLetterGrants()))
}

// Annotate implements flow.Policy.
func (*Cloud) Annotate(ctx context.Context, s *spec.Subscription) { hold(ctx, s) }

// refusal returns an error that names the missing grants, or nil if there are none.
func refusal(code spec.Code, missing []need) error {
	if len(missing) == 0 {
		return nil
	}
	lacks := strings.Join(slice.Map(missing, need.String), ", and ")
	return spec.Errorf(code, `%s; "pubsub-emulator check" prints the HCL that grants it`, lacks)
}
