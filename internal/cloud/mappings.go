package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const maxMappings = 1000

// Mapping sends requests to another URL than the one that they are bound for.
type Mapping struct {
	// From is the name of a Cloud Run service or a function, or a URL prefix.
	From string `json:"from"`
	To   string `json:"to"`
}

var serviceID = regexp.MustCompile(`^[A-Za-z][-\w]*$`)

func isServiceName(text string) bool {
	return len(text) <= spec.MaxLabelLength && serviceID.MatchString(text)
}

// key is the same for two spellings of one From. A function's name has _ where its service's has -.
func key(from string) string {
	if isServiceName(from) {
		return strings.ReplaceAll(strings.ToLower(from), "_", "-")
	}
	prefix, err := url.Parse(from)
	if err != nil {
		return from
	}
	return origin(prefix) + strings.TrimRight(prefix.EscapedPath(), "/")
}

func origin(u *url.URL) string { return strings.ToLower(u.Scheme + "://" + u.Host) }

// CheckMapping refuses a mapping that cannot work.
func (c *Cloud) CheckMapping(ctx context.Context, m Mapping) error {
	if !isServiceName(m.From) && !isPrefix(m.From) {
		return spec.Invalid("from", "must be the name of a service or a function, such as orders-api, "+
			"or an http:// or https:// URL with no password and no query")
	}
	if !isPrefix(m.To) {
		return spec.Invalid("to", "must be a URL such as http://127.0.0.1:8080, with no password and no query")
	}
	return c.broker.CheckURL(ctx, "to", m.To)
}

func isPrefix(text string) bool {
	return spec.CheckEndpoint(text) == nil && !strings.ContainsAny(text, "@?#")
}

func mappingsPath(project string) string { return spec.ProjectPath(project) + "/mappings" }

// Mappings returns a project's own mappings, by From. Those of Options apply after them.
func (c *Cloud) Mappings(project string) (mappings []Mapping) {
	_ = json.Unmarshal(c.broker.Document(mappingsPath(project)).Body, &mappings) // Only a missing document is not JSON.
	return mappings
}

// Map adds a mapping to a project, in place of any other from the same place.
func (c *Cloud) Map(ctx context.Context, project string, m Mapping) error {
	if err := cmp.Or(spec.CheckProject("project", project), c.CheckMapping(ctx, m)); err != nil {
		return err
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	others := without(c.Mappings(project), m.From)
	if len(others) >= maxMappings {
		return spec.Errorf(spec.ResourceExhausted, "project %s has %d mappings, which is the most", project, maxMappings)
	}
	return c.saveMappings(ctx, project, append(others, m))
}

// Unmap removes a project's mapping.
func (c *Cloud) Unmap(ctx context.Context, project, from string) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	all := c.Mappings(project)
	others := without(all, from)
	if len(others) < len(all) {
		return c.saveMappings(ctx, project, others)
	}
	if len(without(c.SharedMappings, from)) < len(c.SharedMappings) {
		return spec.Errorf(spec.FailedPrecondition, "%.300s is mapped for every project by serve --map; restart without that flag", from)
	}
	missing := spec.Errorf(spec.NotFound, "project %s has no mapping from %.300q", project, spec.MaskEndpoint(from))
	missing.Resource = mappingsPath(project) + "/" + url.PathEscape(key(from))
	return missing
}

func without(mappings []Mapping, from string) []Mapping {
	unwanted := key(from)
	return slices.DeleteFunc(slices.Clone(mappings), func(m Mapping) bool { return key(m.From) == unwanted })
}

func (c *Cloud) saveMappings(ctx context.Context, project string, mappings []Mapping) (err error) {
	defer c.broker.Reroute(project)
	document := spec.Document{Name: mappingsPath(project), Project: project}
	if len(mappings) == 0 {
		return c.broker.DeleteDocument(ctx, document)
	}
	slices.SortFunc(mappings, func(a, b Mapping) int { return strings.Compare(a.From, b.From) })
	if document.Body, err = json.Marshal(mappings); err != nil {
		return err
	}
	return c.broker.PutDocument(ctx, document)
}
