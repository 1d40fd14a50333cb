package registry

import (
	"maps"
	"slices"
	"sync"
)

// Groups keeps a set of members under each key. It is ready to use as its zero value.
type Groups[Key, Member comparable] struct {
	mu     sync.Mutex
	groups map[Key]map[Member]struct{}
}

// Add puts a member in a group.
func (g *Groups[Key, Member]) Add(key Key, member Member) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.groups == nil {
		g.groups = map[Key]map[Member]struct{}{}
	}
	if g.groups[key] == nil {
		g.groups[key] = map[Member]struct{}{}
	}
	g.groups[key][member] = struct{}{}
}

// Remove takes a member out of a group, if it is there.
func (g *Groups[Key, Member]) Remove(key Key, member Member) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.groups[key], member)
	if len(g.groups[key]) == 0 {
		delete(g.groups, key)
	}
}

// In returns a group's members, in no order.
func (g *Groups[Key, Member]) In(key Key) []Member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.groups[key]))
}

// Keys returns those of the groups that have members, in no order.
func (g *Groups[Key, Member]) Keys() []Key {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.groups))
}
