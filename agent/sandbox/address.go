package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"
)

// Address is an opening in the network: a host, or a port of this machine's loopback.
type Address struct {
	Host string // in lower case; "*.example.org" is for its subdomains
	Port int    // 0 for those of the web, 80 and 443
}

const localhost = "localhost"

// Loopback is the address of a port of this machine.
func Loopback(port int) Address { return Address{Host: localhost, Port: port} }

// hostName wants a last label that no resolver could take for a number, as some take 0x7f.1.
var hostName = text.NewPattern(`^(\*\.[a-z0-9_-]+\.)?([a-z0-9_-]+\.)*[a-z][a-z0-9-]*$`)

// ParseAddress reads HOST, HOST:PORT or localhost:PORT.
func ParseAddress(written string) (Address, error) {
	refuse := func(why string) (Address, error) { return Address{}, fmt.Errorf("%q %s", text.Line(written), why) }
	a := Address{Host: strings.Trim(written, "[]")}
	if host, port, err := net.SplitHostPort(written); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return refuse("has no port from 1 to 65535 after its colon; write HOST, HOST:PORT or localhost:PORT")
		}
		a = Address{Host: host, Port: int(number)}
	}
	a.Host = strings.TrimSuffix(strings.ToLower(a.Host), ".")
	number, err := netip.ParseAddr(a.Host)
	switch {
	case err != nil && !hostName().MatchString(a.Host):
		return refuse("is no host; write HOST, HOST:PORT or localhost:PORT")
	case err != nil:
	case number.IsLoopback():
		a.Host = localhost
	case !mayDial(number):
		return refuse("is a link-local, metadata or multicast address, which is never opened")
	}
	if a.Host == localhost && a.Port == 0 {
		return refuse("needs a port, as in localhost:5432")
	}
	return a, nil
}

func (a Address) String() string {
	if a.Port == 0 {
		return a.Host
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}

// Usual leaves out a port of the web, which a host's name alone opens.
func (a Address) Usual() Address {
	if a.Host != localhost && (a.Port == 80 || a.Port == 443) {
		a.Port = 0
	}
	return a
}

// Covers reports whether an opening lets a command reach a target.
func (a Address) Covers(target Address) bool {
	parent, wild := strings.CutPrefix(a.Host, "*")
	sameHost := a.Host == target.Host || (wild && strings.HasSuffix(target.Host, parent))
	return sameHost && (a.Port == target.Port || a.Port == target.Usual().Port)
}

// unreachable are the ranges beside the link-local ones in which clouds serve a machine's
// credentials, and those that stand for this machine or carry an IPv4 address within.
var unreachable = strings.Fields(`100.100.100.200/32 168.63.129.16/32 192.0.0.0/24 fd00:ec2::/32 fd20:ce::254/128
	fd00:c1::a9fe:a9fe/128 fd00:42::42/128 0.0.0.0/8 ::/96 2002::/16`)

// translated is where a network without IPv4 finds the hosts that have only that.
var translated = netip.MustParsePrefix("64:ff9b::/96")

// mayDial is the rule for what a host's name may lead to. A private network is allowed, since a company's registry is in one.
func mayDial(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if translated.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	return address.IsGlobalUnicast() && !slices.ContainsFunc(unreachable, holds)
}
