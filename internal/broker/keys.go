package broker

import (
	"context"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/keyring"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Keys lists the keys that encrypt topics.
func (b *Broker) Keys() []keyring.Key { return b.engine.Keys.Keys() }

// KeyUsable reports whether a key exists and is enabled.
func (b *Broker) KeyUsable(name string) bool { return b.engine.Keys.Usable(name) == nil }

// CreateKey creates a key unless it exists, and enables it.
func (c *Client) CreateKey(ctx context.Context, name string) error {
	if err := c.engine.Keys.Ensure(name); err != nil {
		return err
	}
	return c.SetKeyEnabled(ctx, name, true)
}

// SetKeyEnabled enables or disables a key. While it is disabled, publishing
// under it fails and the delivery of what it encrypts pauses.
func (c *Client) SetKeyEnabled(ctx context.Context, name string, enabled bool) error {
	return c.perform(ctx, call{verbUpdate, "key", spec.Name{ID: name}}, func() error {
		if err := c.engine.Keys.SetEnabled(name, enabled); err != nil {
			return err
		}
		for _, t := range c.engine.Logs.All() {
			if slices.ContainsFunc(t.Log.Index().Encrypted, func(use store.KeyUse) bool { return use.Name == name }) {
				for _, s := range t.Subscribers() {
					s.Notify()
				}
			}
		}
		return nil
	})
}
