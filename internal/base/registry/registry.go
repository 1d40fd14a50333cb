// Package registry has maps that are safe for concurrent use.
package registry

import (
	"maps"
	"slices"
	"sync"
)

// Map is ready to use as its zero value.
type Map[Key comparable, Value any] struct {
	mu     sync.Mutex
	values map[Key]Value
}

// Get returns the zero value for a missing key.
func (r *Map[Key, Value]) Get(key Key) Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.values[key]
}

// Put adds or replaces a value.
func (r *Map[Key, Value]) Put(key Key, value Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[Key]Value{}
	}
	r.values[key] = value
}

// Delete removes a key, if it is there.
func (r *Map[Key, Value]) Delete(key Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.values, key)
}

// All returns the values, in no order.
func (r *Map[Key, Value]) All() []Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.values))
}
