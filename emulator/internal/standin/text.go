package standin

import (
	"crypto/sha256"
	"encoding/base64"
	"net/netip"
	"regexp"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
)

// fakeSecret is the value of every secret, so that nobody takes it for a real one.
const fakeSecret = "stand-in-not-a-secret"

// A template has {ATTRIBUTE} for an attribute of the resource, or one of the names in expand.
type template = string

// byName has the values of attributes, by a pattern of their names. The first that matches counts.
var byName = []struct {
	names *regexp.Regexp
	value template
}{
	{regexp.MustCompile(`(^|_)project(_id)?$`), "{project}"},
	{regexp.MustCompile(`^(project_)?number$`), "{project_number}"},
	{regexp.MustCompile(`(^|_)(region|location)$`), "{region}"},
	{regexp.MustCompile(`(^|_)zone$`), "{zone}"},
	{regexp.MustCompile(`^(member|writer_identity)$`), "serviceAccount:{account}"},
	{regexp.MustCompile(`(^|_)(email|email_address|service_account|service_account_id)$`), "{account}"},
	{regexp.MustCompile(`(^|_)(ur[il]s?|endpoint)$`), "https://{host}"},
	{regexp.MustCompile(`(^|_)(host|hostname|domain|dns_name|name_servers)$`), "{host}"},
	{regexp.MustCompile(`(^|_)(cidr|cidr_range|cidr_block)s?$`), "192.0.2.0/24"},
	{regexp.MustCompile(`(^|_)(ip|address|addresses)$`), "{address}"},
	{regexp.MustCompile(`(_time|_timestamp|_at)$`), "2000-01-01T00:00:00Z"},
	{regexp.MustCompile(`^(state|status)$`), "ACTIVE"},
	{regexp.MustCompile(`(^|_)(version|generation)$`), "1"},
	{regexp.MustCompile(`^(uid|unique_id|numeric_id)$`), "{digits}"},
}

var (
	// secretName matches the attributes that hold a secret, also within a value that has no schema.
	secretName = regexp.MustCompile(`(^|_)(password|secret|secret_data|token|private_key|client_key)$`)
	// encodedName matches the attributes that people decode as base64.
	encodedName = regexp.MustCompile(`^(private_key|client_key)$|(^|_)(certificate|base64)$`)
)

// inventText returns a string for the attribute at the end of a path of names.
func (r Resource) inventText(names []string, sensitive bool) string {
	name := names[len(names)-1]
	if value, found := r.googleTemplate(strings.Join(names, ".")); found {
		return r.expand(value, names)
	}
	switch {
	case encodedName.MatchString(name):
		return base64.StdEncoding.EncodeToString([]byte(`{"type":"` + fakeSecret + `"}`))
	case sensitive || secretName.MatchString(name):
		return fakeSecret
	}
	for _, rule := range byName {
		if rule.names.MatchString(name) {
			return r.expand(rule.value, names)
		}
	}
	return "stand-in-" + r.digits(names)
}

var (
	placeholder = regexp.MustCompile(`\{\w+\}`)
	notInHost   = regexp.MustCompile(`[^a-z0-9]+`)
)

func (r Resource) expand(value template, names []string) string {
	return placeholder.ReplaceAllStringFunc(value, func(match string) string {
		switch name := strings.Trim(match, "{}"); name {
		case "id":
			return r.id()
		case "name":
			return r.shortName()
		case "project":
			return r.Project()
		case "project_number":
			return cloud.Number(r.Project())
		case "region":
			return r.region()
		case "zone":
			return r.zone()
		case "digits":
			return r.digits(names)
		case "run_url":
			return cloud.RunURL(r.Project(), r.shortName())
		case "host":
			return r.label() + ".stand-in.invalid"
		case "address":
			// The range is reserved for benchmarks, and is not routed.
			sum := sha256.Sum256([]byte(r.digits(names)))
			return netip.AddrFrom4([4]byte{198, 18, sum[0], sum[1]}).String()
		case "account":
			return "stand-in-" + r.digits(nil) + "@" + r.Project() + ".iam.gserviceaccount.com"
		default:
			return r.text(name)
		}
	})
}

// label is the resource's part of a host name.
func (r Resource) label() string {
	const longestName = 40
	name := notInHost.ReplaceAllString(strings.ToLower(r.shortName()), "-")
	return name[:min(len(name), longestName)] + "-" + r.digits(nil)
}
