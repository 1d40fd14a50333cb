package push

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// resolveTimeout is short because other changes to the catalog wait meanwhile.
	resolveTimeout = 3 * time.Second
	neverDialled   = "a link-local or cloud-metadata address, which is never pushed to"
)

// Check refuses an endpoint that pushes could not, or may not, reach.
func (s *Sink) Check(ctx context.Context, subscription spec.Subscription, _ spec.Topic) error {
	return s.CheckURL(ctx, "push.endpoint", subscription.Push.Endpoint)
}

// CheckURL implements job.Sender.
func (s *Sink) CheckURL(ctx context.Context, field, text string) error {
	endpoint, err := url.Parse(text)
	if err != nil {
		return spec.AsError(spec.CheckEndpoint(text)).WithField(field)
	}
	host := strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), ".")
	literal, _ := netip.ParseAddr(host)
	if isForbidden(literal) || host == "metadata.google.internal" {
		return spec.Invalid(field, "names %s, %s; use another address", host, neverDialled)
	}
	if !s.options.PublicOnly {
		return nil
	}
	addresses := []netip.Addr{literal}
	if !literal.IsValid() {
		ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
		defer cancel()
		if addresses, err = s.options.Resolve(ctx, "ip", endpoint.Hostname()); err != nil {
			return spec.Invalid(field,
				"names %s, which does not resolve (%v); --public-endpoints-only admits only public addresses", host, err)
		}
	}
	for _, address := range addresses {
		if !isPublic(address) {
			return spec.Invalid(field,
				"leads to the intranet address %s; --public-endpoints-only admits only public addresses", address.Unmap())
		}
	}
	return nil
}

// guardDial is a net.Dialer's Control. It sees each address after DNS and before
// the first packet.
func guardDial(_, hostPort string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err == nil && isForbidden(target.Addr()) {
		err = fmt.Errorf("%s is %s", target.Addr(), neverDialled)
	}
	return err
}

// isForbidden reports whether an address may be a cloud's metadata service, which
// hands out the machine's credentials.
func isForbidden(address netip.Addr) bool {
	address = destination(address)
	switch address.String() {
	case "100.100.100.200", // Alibaba Cloud
		"168.63.129.16",                 // Azure
		"192.0.0.192",                   // Oracle Cloud
		"fd00:c1::a9fe:a9fe",            // Oracle Cloud
		"fd00:ec2::254", "fd00:ec2::23", // AWS
		"fd20:ce::254": // Google Cloud
		return true
	}
	return address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast()
}

func isPublic(address netip.Addr) bool {
	address = destination(address)
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !isForbidden(address) &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// destination drops an address's zone, and finds the IPv4 address within a mapped
// or a NAT64 one.
func destination(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}
