package cloud

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type sandboxKey struct{}

// FromSandbox marks the context of a call that "pubsub-emulator terraform" has caused.
func FromSandbox(ctx context.Context) context.Context {
	return context.WithValue(ctx, sandboxKey{}, true)
}

func isFromSandbox(ctx context.Context) bool { return ctx.Value(sandboxKey{}) != nil }

// CheckVisible hides from Terraform a bucket or a table that is not declared, such as one that a reset kept.
// Terraform would see default settings and replace it. If it finds none, its create adopts the files or rows.
func (c *Cloud) CheckVisible(ctx context.Context, r Resource) error {
	if isFromSandbox(ctx) && c.broker.Document(r.Path()).Body == nil {
		return spec.Errorf(spec.NotFound, "%s has not been declared", r.Path())
	}
	return nil
}
