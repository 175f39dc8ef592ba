package web

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"ultraplan/plan/sys/text"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"
)

const maxURL = 2000

var (
	guardian = ssrf.New()
	// Azure serves a machine's metadata from an address in the public range.
	azureHost = netip.MustParseAddr("168.63.129.16")

	// Resolvers and proxies differ on what 0x7f.1, 2130706433 and 0177.0.0.1 mean.
	numericName = text.NewPattern(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	localName   = text.NewPattern(`^[^.]*$|\.(localhost|local|localdomain|internal|home\.arpa)$`)
)

// public is the address rule. It holds only for addresses on the open internet.
func public(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsValid() && address != azureHost && guardian.SafeAddr(address) == nil
}

// parseURL checks all that can be checked without the network, and gives the
// host the one spelling that the user, the resolver and a proxy will all see.
func parseURL(raw string) (*url.URL, error) {
	if len(raw) > maxURL {
		return nil, fmt.Errorf("it is over %d characters long", maxURL)
	}
	address, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is not a URL: %w", errors.Unwrap(err))
	case address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return nil, errors.New("only http and https are fetched; give a whole URL such as https://example.org/page")
	case address.User != nil:
		return nil, errors.New("it holds a login; give the URL without the part before the @")
	}
	address.Fragment = ""
	if _, err := netip.ParseAddr(address.Hostname()); err == nil {
		return address, nil
	}
	host, err := idna.Lookup.ToASCII(address.Hostname())
	if err != nil {
		return nil, fmt.Errorf("its host is not a name: %w", err)
	}
	if name := strings.TrimRight(host, "."); numericName().MatchString(name) || localName().MatchString(name) {
		return nil, notPublic(host)
	}
	if port := address.Port(); port != "" {
		host += ":" + port
	}
	address.Host = host
	return address, nil
}

func notPublic(host string) error {
	return fmt.Errorf("refused: %s is not a public address, and loopback, private, link-local and metadata addresses are never fetched; use a public page", host)
}
