package cloud

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Versions returns a key's versions. The primary one has the state of the emulator's key,
// which SwitchKey changes too.
func (c *Cloud) Versions(key Resource) []Resource {
	versions := c.children(key.Path() + "/cryptoKeyVersions")
	for _, version := range versions {
		switch {
		case version.Path() != primaryOf(key) || version.Fields["state"] == Destroyed:
		case c.broker.KeyUsable(key.Path()):
			version.Fields["state"] = Enabled
		default:
			version.Fields["state"] = Disabled
		}
	}
	return versions
}

// Version returns one version of a key.
func (c *Cloud) Version(key Resource, id string) (Resource, error) {
	for _, version := range c.Versions(key) {
		if path.Base(version.Path()) == id {
			return version, nil
		}
	}
	return Resource{}, spec.Errorf(spec.NotFound, "key %s has no version %.100q", key.Path(), id)
}

// AddVersion adds a version that is Enabled or Disabled.
func (c *Cloud) AddVersion(ctx context.Context, key Resource, state string) (Resource, error) {
	if state != Enabled && state != Disabled {
		return Resource{}, spec.Invalid("state", "is %.100q; it must be ENABLED or DISABLED", state)
	}
	name := key.Path() + "/cryptoKeyVersions/" + strconv.Itoa(len(c.Versions(key))+1)
	fields := Object{"name": name, "state": state, "createTime": c.now(), "generateTime": c.now()}
	Merge(fields, Child(key.Fields, "versionTemplate"))
	return c.Save(ctx, newResource(key.Name.Project, name, fields))
}

// MoveVersion changes the state of a version that has one of some states. With the primary
// version, it also switches the emulator's key.
func (c *Cloud) MoveVersion(ctx context.Context, key Resource, id, to string, from ...string) (Resource, error) {
	version, err := c.Version(key, id)
	if err != nil {
		return version, err
	}
	if state := Text(version.Fields, "state"); !slices.Contains(from, state) {
		return version, spec.Errorf(spec.FailedPrecondition, "%s is %s, so it cannot become %s", version.Path(), state, to)
	}
	if primaryOf(key) == version.Path() {
		if err := c.SwitchKey(ctx, key.Path(), to == Enabled); err != nil {
			return version, err
		}
	}
	version.Fields["state"] = to
	return c.Save(ctx, version)
}

// ChangePrimary makes an enabled version a key's primary one, and returns the key.
func (c *Cloud) ChangePrimary(ctx context.Context, key Resource, id string) (Resource, error) {
	version, err := c.Version(key, id)
	if err != nil {
		return key, err
	}
	if version.Fields["state"] != Enabled {
		return key, spec.Errorf(spec.FailedPrecondition, "%s must be enabled to become the primary version", version.Path())
	}
	if err := c.SwitchKey(ctx, key.Path(), true); err != nil {
		return key, err
	}
	key.Fields["primary"] = version.Fields
	return c.Save(ctx, key)
}
