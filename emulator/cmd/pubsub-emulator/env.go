package main

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
)

type envCommand struct {
	Shell string `enum:"sh,fish,powershell,dotenv" default:"sh" help:"The syntax: ${enum}."`
	scope
	location
	output
}

// Run calls no emulator, so it works before one starts. It never prints a credential.
func (c *envCommand) Run(streams stdio) error {
	endpoint, endpointErr := c.endpoint()
	project, projectErr := c.project()
	parsed, err := url.Parse(endpoint)
	if err = cmp.Or(endpointErr, projectErr, err); err != nil {
		return err
	}
	variables := map[string]string{
		client.EndpointVariable: endpoint, client.HostVariable: parsed.Host, client.ProjectVariable: project,
		// Google's libraries take their project from this one.
		"GOOGLE_CLOUD_PROJECT":  project,
		"STORAGE_EMULATOR_HOST": endpoint, "BIGQUERY_EMULATOR_HOST": endpoint,
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE": parsed.String() + "/storage/v1/",
		// gcloud reads none of the others.
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_PUBSUB":         parsed.String() + "/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDSCHEDULER": parsed.String() + "/",
		"CLOUDSDK_AUTH_DISABLE_CREDENTIALS":              "true", "CLOUDSDK_CORE_PROJECT": project,
	}
	maps.Copy(variables, pastProxy(parsed.Hostname()))
	var text plain.Table
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text = append(text, []string{assignment(c.Shell, name, variables[name])})
	}
	return c.print(streams, variables, text)
}

// pastProxy returns the variables that keep a host from this shell's proxy, if it has one.
// Google's clients would send even a call to loopback there.
func pastProxy(host string) map[string]string {
	isProxy := regexp.MustCompile(`^(?i)(https?|all|grpc)_proxy=.`).MatchString
	if !slices.ContainsFunc(os.Environ(), isProxy) {
		return nil
	}
	direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	if direct != "*" && !slices.Contains(strings.Split(direct, ","), host) {
		direct = strings.TrimPrefix(direct+","+host, ",")
	}
	return map[string]string{"no_proxy": direct, "NO_PROXY": direct}
}

// assignment quotes the value so that the shell takes all of it as text.
func assignment(shell, name, value string) string {
	switch shell {
	case "fish":
		return "set -gx " + name + " '" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value) + "'"
	case "powershell":
		return "$env:" + name + " = '" + strings.ReplaceAll(value, "'", "''") + "'"
	case "dotenv":
		return name + "=" + value
	default:
		return "export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
}
