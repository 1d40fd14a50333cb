package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// facts are the rows of a detail page. One without a value is left out.
type facts []fact

type fact struct{ Label, Value, URL string }

func (f *facts) add(label, value string) { f.link(label, value, "") }

func (f *facts) link(label, value, url string) {
	if value != "" {
		*f = append(*f, fact{label, value, url})
	}
}

func (f *facts) flag(label string, on bool) {
	if on {
		f.add(label, "On")
	}
}

// ticked adds the checkboxes of a form that are on, so that such a setting is named once.
func (f *facts) ticked(fields []*field) {
	for _, each := range fields {
		f.flag(each.Label, each.Control == "checkbox" && each.Value != "")
	}
}

func (f *facts) transforms(transforms []spec.Transform) {
	f.add("Transforms", strings.Join(slice.Map(transforms, func(t spec.Transform) string {
		if t.Disabled {
			return t.FunctionName + " (disabled)"
		}
		return t.FunctionName
	}), ", "))
}

func (f *facts) metadata(m spec.Metadata) {
	f.add("Labels", pairs(m.Labels))
	f.add("Creator", m.Creator)
	f.add("Created at", timestamp(m.CreatedAt))
}

// pairs writes a line of key=value for each entry.
func pairs(entries map[string]string) string {
	return strings.Join(slice.Map(slices.Sorted(maps.Keys(entries)), func(key string) string { return key + "=" + entries[key] }), "\n")
}
