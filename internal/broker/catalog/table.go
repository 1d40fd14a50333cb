// Package catalog holds the broker's resources by name, and the policies that need no
// backlog: what a topic demands of a message, and which revisions a schema may gain.
package catalog

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Table holds the resources of one kind. Work on one project never looks at another's.
// It is safe for concurrent use.
type Table[T any] struct {
	kind spec.Kind

	mu       sync.RWMutex
	projects map[string]map[string]*T
}

// NewTable returns an empty table.
func NewTable[T any](kind spec.Kind) *Table[T] {
	return &Table[T]{kind: kind, projects: map[string]map[string]*T{}}
}

// Find returns a resource, or the error that it is missing.
func (t *Table[T]) Find(name spec.Name) (*T, error) {
	if found := t.Get(name); found != nil {
		return found, nil
	}
	return nil, spec.Missing(t.kind, name)
}

// Get returns a resource, or nil.
func (t *Table[T]) Get(name spec.Name) *T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.projects[name.Project][name.ID]
}

// Put adds or replaces a resource.
func (t *Table[T]) Put(name spec.Name, resource *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.projects[name.Project] == nil {
		t.projects[name.Project] = map[string]*T{}
	}
	t.projects[name.Project][name.ID] = resource
}

// Delete removes a resource.
func (t *Table[T]) Delete(name spec.Name) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.projects[name.Project], name.ID)
	if len(t.projects[name.Project]) == 0 {
		delete(t.projects, name.Project)
	}
}

// Count counts a project's resources.
func (t *Table[T]) Count(project string) int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.projects[project])
}

// Projects lists the projects that have any, in no order.
func (t *Table[T]) Projects() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Keys(t.projects))
}

// In returns the resources of some projects, or every project's for "", in no order.
func (t *Table[T]) In(projects ...string) (resources []*T) {
	for _, project := range projects {
		t.each(project, func(_ spec.Name, resource *T) { resources = append(resources, resource) })
	}
	return resources
}

func (t *Table[T]) each(project string, visit func(spec.Name, *T)) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	projects := t.projects
	if project != "" {
		projects = map[string]map[string]*T{project: t.projects[project]}
	}
	for project, resources := range projects {
		for id, resource := range resources {
			visit(spec.Name{Project: project, ID: id}, resource)
		}
	}
}

// Query selects one page of a list, which is ordered by name. The zero Query
// selects everything.
type Query struct {
	Project string
	// Prefix is what the id must start with.
	Prefix string
	// Topic keeps the subscriptions or snapshots of that topic, in any project.
	// The call fails if the topic does not exist. Detached ones are left out.
	Topic spec.Name
	// Token is the one that came with the previous page.
	Token string
	Limit int
}

// Page returns the resources that a query selects, and the next page's token. keep,
// which may be nil, stands for the query's Topic and must not block.
func (t *Table[T]) Page(query Query, keep func(*T) bool) (page []*T, next string, err error) {
	return PageOf(query, func(offer func(spec.Name, *T)) {
		t.each(query.Project, func(name spec.Name, resource *T) {
			if keep == nil || keep(resource) {
				offer(name, resource)
			}
		})
	})
}

// PageOf is Page for the resources that each offers, whatever their project and topic.
func PageOf[T any](query Query, each func(offer func(spec.Name, *T))) (page []*T, next string, err error) {
	var after spec.Name
	if query.Token != "" {
		text, err := base64.RawURLEncoding.DecodeString(query.Token)
		project, id, found := strings.Cut(string(text), "/")
		if err != nil || !found {
			return nil, "", BadToken(query.Token)
		}
		after = spec.Name{Project: project, ID: id}
	}
	type row struct {
		name     spec.Name
		resource *T
	}
	var rows []row
	each(func(name spec.Name, resource *T) {
		if strings.HasPrefix(name.ID, query.Prefix) && name.Compare(after) > 0 {
			rows = append(rows, row{name, resource})
		}
	})
	slices.SortFunc(rows, func(a, b row) int { return a.name.Compare(b.name) })
	if query.Limit > 0 && len(rows) > query.Limit {
		rows = rows[:query.Limit]
		last := rows[len(rows)-1].name
		next = base64.RawURLEncoding.EncodeToString([]byte(last.Project + "/" + last.ID))
	}
	return slice.Map(rows, func(r row) *T { return r.resource }), next, nil
}

// BadToken is the error for a page token that no page came with.
func BadToken(token string) error {
	return spec.Invalid("page_token", "is %.100q; it must be the token that came with the previous page", token)
}
