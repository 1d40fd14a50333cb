package cloud

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const runDomain, functionsDomain = ".run.app", ".cloudfunctions.net"

// runHost has the forms NAME-HASH-uc.a.run.app and NAME-NUMBER.REGION.run.app, with an optional tag and region.
var runHost = regexp.MustCompile(`^(?:.+---)?(.+?)(?:-[^-.]+-[^-.]+\.a|-[^-.]+(?:\.[^.]{2,})?)\.run\.app$`)

// RunURL returns the URL of a Cloud Run service.
func RunURL(project, service string) string {
	return "https://" + key(service) + "-" + Number(project) + "-uc.a" + runDomain
}

// serviceOf returns the name of the service or function that a URL is for, or "", and the path within it.
func serviceOf(endpoint *url.URL) (name, path string) {
	path = endpoint.EscapedPath()
	if parts := runHost.FindStringSubmatch(hostOf(endpoint)); parts != nil {
		name = parts[1]
	} else if strings.HasSuffix(hostOf(endpoint), functionsDomain) {
		name, _, _ = strings.Cut(strings.TrimPrefix(path, "/"), "/")
		path = strings.TrimPrefix(path, "/"+name)
	}
	if !isServiceName(name) {
		return "", ""
	}
	return name, path
}

// MappableName returns what to map so that a URL's requests go elsewhere: its service, or else its origin.
func MappableName(text string) string {
	endpoint, err := url.Parse(text)
	if err != nil {
		return ""
	}
	if name, _ := serviceOf(endpoint); name != "" {
		return name
	}
	return origin(endpoint)
}

// mapped returns where mappings send a URL. The longest prefix counts, and then the service's name.
func mapped(mappings []Mapping, endpoint *url.URL) (target string, found bool) {
	whole := origin(endpoint) + endpoint.EscapedPath()
	service, servicePath := serviceOf(endpoint)
	var to, rest string
	longest := 0
	for _, m := range mappings {
		from := key(m.From)
		after, hasPrefix := strings.CutPrefix(whole, from)
		switch {
		case hasPrefix && (after == "" || after[0] == '/') && len(from) > longest:
			to, rest, longest = m.To, after, len(from)
		case service != "" && from == key(service) && longest == 0:
			to, rest = m.To, servicePath
		}
	}
	if rest != "" {
		to = strings.TrimRight(to, "/")
	}
	joined, err := url.Parse(to + rest)
	if to == "" || err != nil {
		return "", false
	}
	joined.User = endpoint.User
	joined.RawQuery = endpoint.RawQuery
	return joined.String(), true
}

// route returns where a project's requests for a URL go. Without a mapping, held says whether they wait.
func (c *Cloud) route(project, text string, held func(*url.URL) bool) (string, error) {
	endpoint, err := url.Parse(text)
	if err != nil {
		return text, nil // The request then fails, and says why.
	}
	for _, mappings := range [][]Mapping{c.Mappings(project), c.SharedMappings} {
		if target, found := mapped(mappings, endpoint); found {
			return target, nil
		}
	}
	if !held(endpoint) {
		return text, nil
	}
	const unmapped = "nothing is sent, because the endpoint may be production's; start your handler, then run: %s"
	return "", spec.Errorf(spec.FailedPrecondition, unmapped, mapCommand(project, text))
}

var plainWord = regexp.MustCompile(`^[\w.:/-]+$`)

// mapCommand returns the command that maps a URL to the port that Cloud Run and the Functions Framework use.
func mapCommand(project, text string) string {
	from := MappableName(text)
	if !plainWord.MatchString(from) {
		from = "'" + strings.ReplaceAll(from, "'", `'\''`) + "'"
	}
	return "pubsub-emulator map " + from + " http://127.0.0.1:8080 --project " + project
}

// RoutePush implements flow.Policy.
func (c *Cloud) RoutePush(s *spec.Subscription) (string, error) {
	return c.route(s.Name.Project, s.Push.Endpoint, func(endpoint *url.URL) bool { return isHeld(s, endpoint) })
}

// RouteJob implements flow.Policy. A job sends nothing to another machine unless a mapping says so.
func (c *Cloud) RouteJob(j *spec.Job) (string, error) {
	return c.route(j.Name.Project, j.Request.URL, func(endpoint *url.URL) bool { return !onThisMachine(hostOf(endpoint)) })
}
