package sandbox

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

// proxyUser makes clients send Proxy-Authorization, by which the emulator knows a plain
// HTTP request that was meant for another host.
const proxyUser = "pubsub-emulator-terraform"

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

var (
	// replaced matches the variables that no run inherits. TF_CLI_ARGS has become arguments.
	replaced = regexp.MustCompile(`(?i)^(TF_CLI_ARGS\w*|TF_DATA_DIR|TF_REATTACH_PROVIDERS|TF_ENCRYPTION|CHECKPOINT_DISABLE|PWD)=`)
	// cloudAccess matches those that hold Google's credentials or lead off the machine.
	cloudAccess = regexp.MustCompile(`(?i)^((GOOGLE|GCLOUD|CLOUDSDK|GCE|PUBSUB)_\w+|(HTTPS?|ALL|NO|GRPC|NO_GRPC)_PROXY)=`)
	placement   = regexp.MustCompile(`^(\w+_(PROJECT|REGION|ZONE)|PUBSUB_PROJECT_ID|PUBSUB_BACKEND)=`)
)

// environment leaves the network and the credentials to a command that downloads, since
// modules may be private. Such a command starts no provider.
func environment(options Options, work workFolder, dir string, downloads bool) ([]string, error) {
	set := map[string]string{"TF_DATA_DIR": work.path(dataFolder), "CHECKPOINT_DISABLE": "1", "PWD": dir}
	environ := slices.DeleteFunc(slices.Clone(options.Environ), func(entry string) bool {
		return replaced.MatchString(entry) || !downloads && cloudAccess.MatchString(entry) && !placement.MatchString(entry)
	})
	if !downloads {
		emulator, err := url.Parse(options.Endpoint)
		if err != nil {
			return nil, err
		}
		confine(set, *emulator)
		redirect(set, options, work)
	}
	// A name must not appear twice: programs differ in which one they take.
	environ = slices.DeleteFunc(environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isSet := set[name]
		return isSet
	})
	for _, name := range slices.Sorted(maps.Keys(set)) {
		environ = append(environ, name+"="+set[name])
	}
	return environ, nil
}

// neededToStart matches the variables without which a program may not run, or would pass the proxy.
var neededToStart = regexp.MustCompile(`(?i)^(PATH|TMPDIR|TEMP|TMP|SYSTEMROOT|(HTTPS?|ALL|NO)_PROXY|GCE_METADATA_\w+)=`)

// bareEnvironment leaves a provider no token, and no home folder in which to find one.
func bareEnvironment(environ []string, work workFolder) []string {
	bare := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return !neededToStart.MatchString(entry) })
	return append(bare, "HOME="+work.path(homeFolder), "USERPROFILE="+work.path(homeFolder))
}

// placeOf returns where Google's providers put a resource if their settings do not say.
func placeOf(environ []string) standin.Place {
	given := func(name string) string { return lookup(environ, name) }
	return standin.Place{
		Project: given("GOOGLE_PROJECT"),
		Region:  cmp.Or(given("GOOGLE_REGION"), given("GCLOUD_REGION"), given("CLOUDSDK_COMPUTE_REGION")),
		Zone:    cmp.Or(given("GOOGLE_ZONE"), given("GCLOUD_ZONE"), given("CLOUDSDK_COMPUTE_ZONE")),
	}
}

// confine sends every request for another host to the emulator, which refuses it.
func confine(set map[string]string, emulator url.URL) {
	proxy := url.URL{Scheme: emulator.Scheme, Host: emulator.Host, User: url.UserPassword(proxyUser, "none")}
	for name, value := range map[string]string{
		"http_proxy": proxy.String(), "https_proxy": proxy.String(), "all_proxy": proxy.String(), "no_proxy": emulator.Host,
	} {
		set[name] = value
		set[strings.ToUpper(name)] = value
	}
	// Google's libraries call a metadata server without a proxy.
	set["GCE_METADATA_HOST"] = emulator.Host
	set["GCE_METADATA_IP"] = emulator.Host
	set["GCE_METADATA_ROOT"] = emulator.Host
}

// redirect points hashicorp/google, google-beta and this project's provider at the emulator.
func redirect(set map[string]string, options Options, work workFolder) {
	endpoint := options.Endpoint + wire.SandboxPath
	for service, prefix := range map[string]string{
		"PUBSUB":           "/v1/",
		"RESOURCE_MANAGER": "/v1/",
		"CLOUD_BILLING":    "/v1/",
		"SERVICE_USAGE":    "/v1/",
		"IAM":              "/v1/",
		"IAM_BETA":         "/v1/",
		"KMS":              "/v1/",
		"CLOUD_SCHEDULER":  "/v1/",
		"STORAGE":          "/storage/v1/",
		"BIG_QUERY":        "/bigquery/v2/",
	} {
		set["GOOGLE_"+service+"_CUSTOM_ENDPOINT"] = endpoint + prefix
	}
	set["GOOGLE_OAUTH_ACCESS_TOKEN"] = cmp.Or(options.Credential, "emulator")
	set["CLOUDSDK_CONFIG"] = work.path("gcloud")
	set["TF_APPEND_USER_AGENT"] = wire.SandboxAgent
	given := func(name string) string { return lookup(options.Environ, name) }
	set["GOOGLE_PROJECT"] = cmp.Or(given("GOOGLE_PROJECT"), given("GOOGLE_CLOUD_PROJECT"), given("GCLOUD_PROJECT"),
		given("CLOUDSDK_CORE_PROJECT"), options.Project)
	set["PUBSUB_ENDPOINT"] = endpoint
	set["PUBSUB_PROJECT_ID"] = options.Project
	set["PUBSUB_CREDENTIAL_ID"], set["PUBSUB_CREDENTIAL_SECRET"], _ = strings.Cut(options.Credential, ":")
}
