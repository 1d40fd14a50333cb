package cloudapi

import (
	"net/http"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) routeStorage(r routes) {
	const bucket = "/b/{bucket}"
	r.add("POST", "/b", func(c call) (any, error) { return a.Cloud.DeclareBucket(c.Context(), c.query("project"), c.body) })
	r.add("GET", "/b", a.listBuckets)
	r.add("GET", bucket, with(a.visible(a.bucket), show))
	r.add("PATCH PUT", bucket, with(a.bucket, func(c call, b cloud.Resource) (any, error) {
		return a.Cloud.UpdateBucket(c.Context(), b, c.update())
	}))
	r.add("DELETE", bucket, with(a.bucket, a.deleteBucket))
	r.add("GET", bucket+"/iam", with(a.bucket, getPolicy))
	r.add("PUT", bucket+"/iam", with(a.bucket, func(c call, b cloud.Resource) (any, error) {
		c.body = object{"policy": cloud.Merge(c.body, object{"kind": nil, "resourceId": nil})}
		return a.setPolicy(c, b)
	}))
	// hashicorp/google looks for caches before it deletes a bucket.
	r.add("GET", bucket+"/anywhereCaches{slash:/?}", with(a.bucket, func(call, cloud.Resource) (any, error) {
		return object{"kind": "storage#anywhereCaches"}, nil
	}))
	// gcloud looks for both kinds of folder before it removes files recursively.
	r.add("GET", bucket+"/storageLayout", with(a.bucket, func(_ call, b cloud.Resource) (any, error) {
		return object{"kind": "storage#storageLayout", "bucket": b.Fields["name"], "location": b.Fields["location"]}, nil
	}))
	r.add("GET", bucket+"/managedFolders", with(a.bucket, func(call, cloud.Resource) (any, error) {
		return object{"kind": "storage#managedFolders"}, nil
	}))
	a.routeNotifications(r)
	a.routeObjects(r)
	r.refuse("/b", "storage")
}

func (a *API) bucket(c call) (cloud.Resource, error) {
	return a.Cloud.Bucket(c.Context(), c.variable("bucket"))
}

func (a *API) listBuckets(c call) (any, error) {
	found, err := a.Cloud.BucketsOf(c.Context(), c.query("project"), c.query("prefix"))
	if err != nil {
		return nil, err
	}
	return page(c, "items", found)
}

func (a *API) deleteBucket(c call, _ cloud.Resource) (any, error) {
	err := a.Cloud.DeleteBucket(c.Context(), c.variable("bucket"), false)
	if spec.HasCode(err, spec.FailedPrecondition) {
		return nil, statusError{err, http.StatusConflict}
	}
	return nil, err
}
