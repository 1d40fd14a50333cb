package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonValue is a parsed value as one flat list: its own node, then those of all that it holds.
// It costs far less to build than maps and slices do.
type jsonValue []jsonNode

type jsonNode struct {
	// name is set in a member of an object, and text in a string, a number or a literal.
	name, text []byte
	kind       jsontext.Kind
	// size counts the value's nodes, and count its items or members.
	size, count int32
}

// parts yields the items of an array, or the members of an object. Of members with
// the same name, the last counts.
func (v jsonValue) parts() iter.Seq[jsonValue] {
	return func(yield func(jsonValue) bool) {
		for rest := v[1:]; len(rest) > 0 && yield(rest[:rest[0].size]); {
			rest = rest[rest[0].size:]
		}
	}
}

// onlyMember returns the member of an object that has just one name, or nil.
func (v jsonValue) onlyMember() (only jsonValue) {
	if v[0].kind != '{' {
		return nil
	}
	for member := range v.parts() {
		if only != nil && !bytes.Equal(only[0].name, member[0].name) {
			return nil
		}
		only = member
	}
	return only
}

// plain returns what encoding/json would, with numbers as their text.
func (v jsonValue) plain() any {
	switch node := &v[0]; node.kind {
	case '"':
		return string(node.text)
	case '0':
		return json.Number(node.text)
	case 't', 'f':
		return node.kind == 't'
	case '[':
		items := make([]any, 0, node.count)
		for item := range v.parts() {
			items = append(items, item.plain())
		}
		return items
	case '{':
		members := make(map[string]any, node.count)
		for member := range v.parts() {
			members[string(member[0].name)] = member.plain()
		}
		return members
	}
	return nil
}

// describeJSON names a plain value in an error.
func describeJSON(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "an array"
	case string:
		return fmt.Sprintf("the string %.40q", value)
	}
	return fmt.Sprintf("%.40s", fmt.Sprint(value))
}

// describe is describeJSON, without building what the value holds.
func (v jsonValue) describe() string {
	return describeJSON(jsonValue{{kind: v[0].kind, text: v[0].text}}.plain())
}
