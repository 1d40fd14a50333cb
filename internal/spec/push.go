package spec

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// PushFormat names the shape of a push request.
type PushFormat string

// The push formats.
const (
	FormatWrapped   PushFormat = "wrapped"
	FormatUnwrapped PushFormat = "unwrapped"
	FormatGoogle    PushFormat = "google"

	// The formats of functions: CloudEvents for the second generation, and background events for the
	// first. Those that end with _object send a bucket's notification as an event about its object.
	FormatCloudEvent       PushFormat = "cloudevent"
	FormatCloudEventObject PushFormat = "cloudevent_object"
	FormatBackground       PushFormat = "background"
	FormatBackgroundObject PushFormat = "background_object"

	FormatSMQXML        PushFormat = "smq_xml"
	FormatSMQJSON       PushFormat = "smq_json"
	FormatSMQSimplified PushFormat = "smq_simplified"
)

// Limits and defaults of push delivery.
const (
	DefaultPushFormat = FormatWrapped
	// MaxEndpointBytes bounds an endpoint's URL.
	MaxEndpointBytes = 2048
	// Without a retry policy, the pause after a failed push doubles between these.
	MinPushBackoff = 100 * time.Millisecond
	MaxPushBackoff = time.Minute
)

// PushFormats lists the formats.
func PushFormats() []PushFormat {
	return []PushFormat{
		FormatWrapped, FormatUnwrapped, FormatGoogle, FormatCloudEvent, FormatCloudEventObject, FormatBackground, FormatBackgroundObject,
		FormatSMQXML, FormatSMQJSON, FormatSMQSimplified,
	}
}

// IsSMQ reports whether pushes in this format are signed and acked as SMQ's are.
func (f PushFormat) IsSMQ() bool {
	return f == FormatSMQXML || f == FormatSMQJSON || f == FormatSMQSimplified
}

// Push sends each message to an HTTP endpoint.
type Push struct {
	Endpoint string     `json:"endpoint"`
	Format   PushFormat `json:"format"`
	// IncludeMetadata sends attributes and metadata as headers.
	IncludeMetadata bool `json:"include_metadata,omitempty"`
	OIDC            OIDC `json:"oidc,omitzero"`
}

// OIDC adds a signed bearer token to each push.
type OIDC struct {
	ServiceAccountEmail string `json:"service_account_email"`
	// Audience defaults to the endpoint.
	Audience string `json:"audience,omitempty"`
}

// Validate applies the rules of push delivery.
func (p *Push) Validate() error {
	return cmp.Or(CheckEndpoint(p.Endpoint), CheckPushFormat(p.Format), p.CheckCombination(), unlessZero(p.OIDC, OIDC.Validate))
}

// CheckCombination applies the rules that tie other settings to the format.
func (p *Push) CheckCombination() error {
	if p.IncludeMetadata && p.Format != FormatUnwrapped {
		return Invalid("push.include_metadata", "needs the format \"unwrapped\"; the format is %q", p.Format)
	}
	if p.OIDC != (OIDC{}) && p.Format.IsSMQ() {
		return Invalid("push.oidc", "cannot be combined with the format %q, whose signature fills the Authorization header", p.Format)
	}
	if endpoint, err := url.Parse(p.Endpoint); err == nil && endpoint.User != nil && (p.Format.IsSMQ() || p.OIDC != OIDC{}) {
		return Invalid("push.endpoint", "holds a user name or has a password, "+
			"but the push's signature or token fills the Authorization header; remove them")
	}
	return nil
}

// Validate applies the rules of a push token.
func (o OIDC) Validate() error {
	if err := CheckEmail("push.oidc.service_account_email", o.ServiceAccountEmail); err != nil {
		return err
	}
	if len(o.Audience) > MaxEndpointBytes {
		return Invalid("push.oidc.audience", "is %d bytes; it must be at most %d", len(o.Audience), MaxEndpointBytes)
	}
	return nil
}

// CheckEndpoint accepts an HTTP or HTTPS URL.
func CheckEndpoint(endpoint string) error {
	if len(endpoint) > MaxEndpointBytes {
		return Invalid("push.endpoint", "is %d bytes; it must be at most %d", len(endpoint), MaxEndpointBytes)
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || strings.Contains(endpoint, " ") {
		return badEndpoint(endpoint, "it must be an http:// or https:// URL with a host and no spaces")
	}
	if port := parsed.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return badEndpoint(endpoint, "its port must be between 1 and 65535")
		}
	}
	return nil
}

// badEndpoint does not repeat a URL that may hold a password: in a malformed one,
// there is no telling where that ends.
func badEndpoint(endpoint, rule string) error {
	if strings.Contains(endpoint, "@") {
		return Invalid("push.endpoint", "is not valid: %s, and a password in it must be percent-encoded", rule)
	}
	return Invalid("push.endpoint", "is %q; %s", MaskEndpoint(endpoint), rule)
}

// CheckPushFormat refuses an unknown format.
func CheckPushFormat(format PushFormat) error {
	return CheckOneOf("push.format", format, PushFormats()...)
}
