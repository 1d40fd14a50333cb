package client

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Health returns the version of an emulator that is ready. It needs no credential.
func (c *Client) Health(ctx context.Context) (version string, err error) {
	return c.healthHeader(ctx, wire.VersionHeader)
}

// Identity returns the id of a ready emulator's data. It outlasts a restart, a reset and a restore.
func (c *Client) Identity(ctx context.Context) (id string, err error) {
	return c.healthHeader(ctx, wire.IdentityHeader)
}

func (c *Client) healthHeader(ctx context.Context, name string) (value string, err error) {
	err = c.exchange(ctx, request{method: http.MethodGet, path: "/healthz"}, func(response *http.Response) error {
		value = response.Header.Get(name)
		return nil
	})
	return value, err
}

// Now returns the time on a project's clock, or for "" on the shared one.
func (c *Client) Now(ctx context.Context, project string) (time.Time, error) {
	reply, err := get[wire.Clock](ctx, c, "/emulator/clock", url.Values{"project": {project}})
	return reply.Now, err
}

// Advance moves every clock forward, at most once, and returns the new time on the shared one.
func (c *Client) Advance(ctx context.Context, by time.Duration) (time.Time, error) {
	reply, err := c.AdvanceIn(ctx, "", by)
	return reply.Now, err
}

// AdvanceIn moves a project's clock forward, or for "" every clock, at most once.
func (c *Client) AdvanceIn(ctx context.Context, project string, by time.Duration) (wire.Advanced, error) {
	return c.AdvanceWith(ctx, wire.Advance{By: spec.FormatDuration(by), Project: project})
}

// AdvanceWith moves a clock forward, at most once.
func (c *Client) AdvanceWith(ctx context.Context, advance wire.Advance) (wire.Advanced, error) {
	r := request{method: http.MethodPost, path: "/emulator/clock/advance", body: advance, repeat: unsent, unbounded: true}
	return call[wire.Advanced](ctx, c, r)
}

// Reset deletes a project's resources and messages.
func (c *Client) Reset(ctx context.Context, project string) error {
	_, err := post[wire.Empty](ctx, c, "/emulator/reset", wire.Reset{Project: project}, refused)
	return err
}

// ResetAll deletes every project, local bucket, table and key, and resets every clock.
func (c *Client) ResetAll(ctx context.Context) error {
	_, err := post[wire.Empty](ctx, c, "/emulator/reset", wire.Reset{All: true}, refused)
	return err
}

// CopyProject gives an empty project the settings of another.
func (c *Client) CopyProject(ctx context.Context, from, to string) (wire.Copied, error) {
	body := wire.CopyProject{From: from, To: to}
	return call[wire.Copied](ctx, c, request{method: http.MethodPost, path: "/emulator/projects/copy", body: body, repeat: refused})
}

// Projects lists the projects that hold anything.
func (c *Client) Projects(ctx context.Context) ([]string, error) {
	reply, err := get[wire.Projects](ctx, c, "/emulator/projects", nil)
	return reply.Projects, err
}

// Limits returns the limits that the emulator was started with.
func (c *Client) Limits(ctx context.Context) (wire.Limits, error) {
	return get[wire.Limits](ctx, c, "/emulator/limits", nil)
}

// Keys lists the keys that encrypt topics.
func (c *Client) Keys(ctx context.Context) ([]wire.Key, error) {
	reply, err := get[wire.Keys](ctx, c, "/emulator/keys", nil)
	return reply.Keys, err
}

// Save writes an archive of the emulator's state.
func (c *Client) Save(ctx context.Context, to io.Writer) error {
	var failed error
	r := request{method: http.MethodGet, path: wire.StatePath, unbounded: true}
	err := c.exchange(ctx, r, func(response *http.Response) error {
		_, failed = io.Copy(to, response.Body)
		return failed
	})
	if _, local := errors.AsType[*fs.PathError](failed); local {
		return spec.Errorf(spec.Unavailable, "the archive cannot be written: %v", failed)
	}
	return err
}
