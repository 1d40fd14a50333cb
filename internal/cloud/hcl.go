package cloud

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// argument is a name and a value in a block.
type argument struct{ name, value string }

// grantHCL reads the project's number from a data source, because production's is not the
// emulator's. Each remedy has names of its own, so all can go into one file.
func grantHCL(resource string, n need) string {
	name := path.Base(resource) + "_" + n.Role[strings.LastIndex(n.Role, ".")+1:]
	var lookup string
	member := quote("serviceAccount:" + n.Account)
	if n.Account == "" {
		lookup = block("data", "google_project", name, quoted(argument{"project_id", n.agent})) + "\n"
		member = `"serviceAccount:service-${data.google_project.` + label(name) + `.number}` + agentDomains[n.service] + `"`
	}
	arguments := append(quoted(n.arguments...), argument{"role", quote(n.Role)}, argument{"member", member})
	return lookup + block("resource", n.member, name, arguments)
}

// resourceType returns the type that the provider which is likely to manage a resource has for a kind.
func resourceType(kind spec.Kind, like *spec.Metadata) string {
	if like.Creator == spec.CreatorGoogle && like.Notes[spec.NoteProvider] == "" {
		return "google_pubsub_" + string(kind)
	}
	return "pubsub_" + string(kind)
}

func subscriptionHCL(t *spec.Topic) string {
	const suffix = "-sub"
	name := t.Name.ID[:min(len(t.Name.ID), spec.MaxIDLength-len(suffix))] + suffix
	arguments := quoted(argument{"project", t.Name.Project}, argument{"name", name}, argument{"topic", t.Name.Path(spec.KindTopic)})
	return block("resource", resourceType(spec.KindSubscription, &t.Metadata), name, arguments)
}

func topicHCL(name spec.Name, like *spec.Metadata) string {
	arguments := quoted(argument{"project", name.Project}, argument{"name", name.ID})
	return block("resource", resourceType(spec.KindTopic, like), name.ID, arguments)
}

var notInLabel = regexp.MustCompile(`^[^A-Za-z]|[^\w-]`)

func label(name string) string { return notInLabel.ReplaceAllString(name, "_") }

func quote(text string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(text))
}

func quoted(arguments ...argument) []argument {
	return slice.Map(arguments, func(a argument) argument { return argument{a.name, quote(a.value)} })
}

// block writes names and expressions as "terraform fmt" would.
func block(keyword, kind, name string, arguments []argument) string {
	width := 0
	for _, each := range arguments {
		width = max(width, len(each.name))
	}
	text := fmt.Sprintf("%s %q %q {\n", keyword, kind, label(name))
	for _, each := range arguments {
		text += fmt.Sprintf("  %-*s = %s\n", width, each.name, each.value)
	}
	return text + "}\n"
}
