package cloud

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/localhost"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// noteHeldEndpoint holds a digest of the push endpoint that came from a production
// configuration. An endpoint that the user sets later does not match it.
const noteHeldEndpoint = "google.held_endpoint"

func endpointDigest(push *spec.Push) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(push.Endpoint)))
}

// hold marks an endpoint on another machine, if the call that stores it is from the sandbox.
func hold(ctx context.Context, s *spec.Subscription) {
	if s.Push == nil || !isFromSandbox(ctx) {
		return
	}
	endpoint, err := url.Parse(s.Push.Endpoint)
	if err != nil || !onThisMachine(hostOf(endpoint)) {
		s.SetNote(noteHeldEndpoint, endpointDigest(s.Push))
	}
}

// onThisMachine takes a name without a dot for that of a container.
func onThisMachine(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return slices.Contains(localhost.Names(), host) || strings.HasSuffix(host, ".localhost") || !strings.Contains(host, ".")
}

// isHeld reports whether a subscription's endpoint may be production's.
func isHeld(s *spec.Subscription, endpoint *url.URL) bool {
	return s.Notes[noteHeldEndpoint] == endpointDigest(s.Push) || isServerless(endpoint)
}

// isServerless reports whether a URL is of Cloud Run, Cloud Functions or App Engine.
func isServerless(endpoint *url.URL) bool {
	return slices.ContainsFunc([]string{runDomain, functionsDomain, ".appspot.com"}, func(domain string) bool {
		return strings.HasSuffix(hostOf(endpoint), domain)
	})
}

func hostOf(endpoint *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), ".")
}
