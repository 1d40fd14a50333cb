package cloudapi

import (
	"cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) routeKMS(r routes) {
	const (
		rings = "/projects/{project}/locations/{location}/keyRings"
		keys  = rings + "/{ring}/cryptoKeys"
	)
	r.add("POST", rings, func(c call) (any, error) {
		return a.Cloud.CreateRing(c.Context(), c.variable("project"), c.variable("location"), c.query("keyRingId"))
	})
	r.add("GET", rings, func(c call) (any, error) {
		return page(c, "keyRings", a.Cloud.Rings(c.variable("project"), c.variable("location")))
	})
	r.add("GET", rings+"/{ring}", with(a.ring, show))
	a.routePolicy(r, rings+"/{ring}", a.ring)

	r.add("POST", keys, with(a.ring, func(c call, ring cloud.Resource) (any, error) {
		skipVersion, err := c.flag("skipInitialVersionCreation")
		if err != nil {
			return nil, err
		}
		return a.Cloud.CreateKey(c.Context(), ring, c.query("cryptoKeyId"), c.body, !skipVersion)
	}))
	r.add("GET", keys, with(a.ring, func(c call, ring cloud.Resource) (any, error) { return page(c, "cryptoKeys", a.Cloud.Keys(ring)) }))
	r.add("GET", keys+"/{key}", with(a.key, show))
	r.add("PATCH", keys+"/{key}", with(a.key, a.updateKey))
	r.add("POST", keys+"/{key}:updatePrimaryVersion", with(a.key, func(c call, key cloud.Resource) (any, error) {
		return a.Cloud.ChangePrimary(c.Context(), key, cloud.Text(c.body, "cryptoKeyVersionId"))
	}))
	a.routePolicy(r, keys+"/{key}", a.key)
	a.routeVersions(r, keys+"/{key}/cryptoKeyVersions")
	r.refuse("/projects/{project}/locations", "cloudkms")
}

func (a *API) routeVersions(r routes, versions string) {
	one := versions + "/{version}"
	r.add("POST", versions, with(a.key, func(c call, key cloud.Resource) (any, error) {
		return a.Cloud.AddVersion(c.Context(), key, cmp.Or(cloud.Text(c.body, "state"), cloud.Enabled))
	}))
	r.add("GET", versions, with(a.key, func(c call, key cloud.Resource) (any, error) {
		return page(c, "cryptoKeyVersions", a.Cloud.Versions(key))
	}))
	r.add("GET", one, with(a.key, func(c call, key cloud.Resource) (any, error) { return a.Cloud.Version(key, c.variable("version")) }))
	r.add("PATCH", one, with(a.key, a.updateVersion))
	r.add("POST", one+":destroy", with(a.key, func(c call, key cloud.Resource) (any, error) {
		return a.Cloud.MoveVersion(c.Context(), key, c.variable("version"), cloud.Destroyed, cloud.Enabled, cloud.Disabled)
	}))
	r.add("POST", one+":restore", with(a.key, func(c call, key cloud.Resource) (any, error) {
		return a.Cloud.MoveVersion(c.Context(), key, c.variable("version"), cloud.Disabled, cloud.Destroyed)
	}))
}

func (a *API) ring(c call) (cloud.Resource, error) {
	return a.Cloud.Ring(c.variable("project"), c.variable("location"), c.variable("ring"))
}

func (a *API) key(c call) (cloud.Resource, error) {
	return a.Cloud.Key(c.variable("project"), c.variable("location"), c.variable("ring"), c.variable("key"))
}

func (a *API) updateKey(c call, key cloud.Resource) (any, error) {
	changeable := []string{"labels", "rotationPeriod", "nextRotationTime", "versionTemplate", "keyAccessJustificationsPolicy"}
	if err := applyMask(key.Fields, c.body, c.query("updateMask"), changeable...); err != nil {
		return nil, err
	}
	return a.Cloud.Save(c.Context(), key)
}

func (a *API) updateVersion(c call, key cloud.Resource) (any, error) {
	state := cloud.Text(c.body, "state")
	if c.query("updateMask") != "state" || (state != cloud.Enabled && state != cloud.Disabled) {
		return nil, spec.Invalid("state", "is %.100q; it must be ENABLED or DISABLED, and updateMask must name it alone", state)
	}
	return a.Cloud.MoveVersion(c.Context(), key, c.variable("version"), state, cloud.Enabled, cloud.Disabled)
}
