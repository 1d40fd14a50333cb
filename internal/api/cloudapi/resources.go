package cloudapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/google"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// finder returns the resource that a call names.
type finder func(call) (cloud.Resource, error)

// with returns a handler of the resource that a call names.
func with(find finder, handle func(call, cloud.Resource) (any, error)) handler {
	return func(c call) (any, error) {
		resource, err := find(c)
		if err != nil {
			return nil, err
		}
		return handle(c, resource)
	}
}

func show(_ call, resource cloud.Resource) (any, error) { return resource, nil }

var snakeCase = regexp.MustCompile(`_[a-z]`)

// applyMask copies the fields that an update mask names, which must be within the changeable ones.
func applyMask(fields, from object, mask string, changeable ...string) error {
	for path := range strings.SplitSeq(mask, ",") {
		path = snakeCase.ReplaceAllStringFunc(path, func(pair string) string { return strings.ToUpper(pair[1:]) })
		if key, _, _ := strings.Cut(path, "."); !slices.Contains(changeable, key) {
			return spec.Invalid("updateMask", "holds %.100q; it must name some of %s", path, strings.Join(changeable, ", "))
		}
		copyField(fields, from, path)
	}
	return nil
}

// copyField replaces the field at a path with dots, or removes it if from has none.
func copyField(fields, from object, path string) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		delete(fields, key)
		cloud.Merge(fields, object{key: from[key]})
		return
	}
	if fields[key] == nil && from[key] == nil {
		return
	}
	inner := cloud.Merge(object{}, cloud.Child(fields, key))
	copyField(inner, cloud.Child(from, key), rest)
	fields[key] = inner
}

// maxPageSize is the most that a list returns, and what it returns by default.
const maxPageSize = 1000

// count reads a parameter that is zero if absent.
func (c call) count(name string) (int, error) {
	number, err := wholeNumber(name, c.query(name))
	if number == nil {
		return 0, err
	}
	return int(min(*number, math.MaxInt)), nil
}

// flag reads a boolean parameter, which is false if absent. Python's clients write True.
func (c call) flag(name string) (bool, error) {
	isSet, err := strconv.ParseBool(strings.ToLower(cmp.Or(c.query(name), "false")))
	if err != nil {
		return false, spec.Invalid(name, "is %.100q; it must be true or false", c.query(name))
	}
	return isSet, nil
}

// paging returns the key after which a page starts, and its size.
func (c call) paging() (after string, size int, _ error) {
	key, err := base64.RawURLEncoding.DecodeString(c.query("pageToken"))
	if err != nil {
		return "", 0, catalog.BadToken(c.query("pageToken"))
	}
	older, olderErr := c.count("maxResults")
	newer, newerErr := c.count("pageSize")
	return string(key), min(cmp.Or(older, newer, maxPageSize), maxPageSize), cmp.Or(olderErr, newerErr)
}

func pageToken(after string) string { return base64.RawURLEncoding.EncodeToString([]byte(after)) }

// page answers a list call from resources that are sorted by name.
func page(c call, key string, resources []cloud.Resource) (any, error) {
	after, size, err := c.paging()
	if err != nil {
		return nil, err
	}
	resources = slices.DeleteFunc(resources, func(r cloud.Resource) bool { return r.Path() <= after })
	reply := object{}
	items := []object{}
	if len(resources) > size {
		resources = resources[:size]
		reply["nextPageToken"] = pageToken(resources[size-1].Path())
	}
	for _, resource := range resources {
		items = append(items, resource.Fields)
	}
	reply[key] = items
	return reply, nil
}

// routePolicy adds the three IAM verbs to a resource's path.
func (a *API) routePolicy(r routes, path string, find finder) {
	r.add("GET POST", path+":getIamPolicy", with(find, getPolicy))
	r.add("POST", path+":setIamPolicy", with(find, a.setPolicy))
	r.add("POST", path+":testIamPermissions", with(find, func(c call, _ cloud.Resource) (any, error) {
		return object{"permissions": c.body["permissions"]}, nil
	}))
}

func getPolicy(_ call, resource cloud.Resource) (any, error) {
	policy, err := protojson.Marshal(cloud.PolicyOf(resource.Metadata))
	return json.RawMessage(policy), err
}

func (a *API) setPolicy(c call, resource cloud.Resource) (any, error) {
	request := new(iampb.SetIamPolicyRequest)
	body, _ := json.Marshal(c.body) // It came from JSON.
	if err := protojson.Unmarshal(body, request); err != nil {
		return nil, spec.Errorf(spec.InvalidArgument, "the policy cannot be read: %.300v", err)
	}
	if _, err := google.SetPolicy(&resource.Metadata, request); err != nil {
		return nil, err
	}
	if _, err := a.Cloud.Save(c.Context(), resource); err != nil {
		return nil, err
	}
	return getPolicy(c, resource)
}

// visible narrows a way to find a resource to those that the caller may see.
func (a *API) visible(find func(call) (cloud.Resource, error)) func(call) (cloud.Resource, error) {
	return func(c call) (cloud.Resource, error) {
		found, err := find(c)
		if err != nil {
			return found, err
		}
		return found, a.Cloud.CheckVisible(c.Context(), found)
	}
}
