package cloud

import (
	"slices"
	"strings"
	"unicode"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// loopOf returns the paths of the buckets, topics and subscriptions through which an export's files
// come back to it as notifications, or nil if they do not.
func (c *Cloud) loopOf(export *spec.Subscription) []string {
	return c.wayTo(export.Name, export, map[spec.Name]bool{})
}

func (c *Cloud) wayTo(goal spec.Name, from *spec.Subscription, visited map[spec.Name]bool) []string {
	if from.ObjectStorage == nil || visited[from.Name] {
		return nil
	}
	visited[from.Name] = true
	prefix := from.ObjectStorage.FilePrefix
	for _, n := range c.Notifications(from.ObjectStorage.Bucket) {
		if !n.covers(spec.ObjectFinalize) || !mayStartWith(prefix, n.Prefix) {
			continue
		}
		attributes := n.attributesOf(spec.ObjectFinalize, max(prefix, n.Prefix))
		for _, next := range c.broker.Subscribers(n.Topic) {
			if !passes(next.Filter, attributes) {
				continue
			}
			step := []string{spec.BucketPath(n.Bucket), n.Topic.Path(spec.KindTopic), next.Name.Path(spec.KindSubscription)}
			if next.Name == goal {
				return step
			}
			if rest := c.wayTo(goal, next, visited); rest != nil {
				return slices.Concat(step, rest)
			}
		}
	}
	return nil
}

// mayStartWith reports whether an exported file's name may have a prefix. A time follows the export's own.
func mayStartWith(own, prefix string) bool {
	rest, longer := strings.CutPrefix(prefix, own)
	return strings.HasPrefix(own, prefix) || longer && !unicode.IsLetter(rune(rest[0]))
}

func passes(setting spec.Filter, attributes map[string]string) bool {
	compiled, _ := filter.CompileSetting(setting) // It is a stored subscription's.
	if compiled == nil {
		return true
	}
	matches, _ := compiled.Match("", attributes) // A filter that cannot be evaluated passes nothing.
	return matches
}

func (r *report) checkLoop(s *spec.Subscription) {
	if loop := r.cloud.loopOf(s); loop != nil {
		problem := "Its files come back to it as notifications, so it writes new ones for ever: " + strings.Join(loop, " → ") + "."
		r.add(s.Name.Path(spec.KindSubscription), problem,
			"# Export to another bucket, or give the notification an object_name_prefix that the export's files do not have.\n")
	}
}
