package sandbox

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestAddressesAreReadOneWay(t *testing.T) {
	for written, want := range map[string]string{
		"Registry.Example.org.": "registry.example.org", "example.org:8443": "example.org:8443", "*.example.org": "*.example.org",
		"127.0.0.1:5432": "localhost:5432", "[::1]:80": "localhost:80", "10.1.2.3:4873": "10.1.2.3:4873", "nexus": "nexus",
		"localhost": "", "*": "", "*.org": "", "": "", "https://example.org": "", "example.org/path": "", "example.org:0": "",
		"example.org:70000": "", "0x7f.1": "", "2130706433": "", "169.254.169.254": "", "[::ffff:169.254.169.254]:80": "",
		"0.0.0.0:80": "", "a b": "", "a\x1b[2J": "", "/src/.env": "",
	} {
		if got, err := ParseAddress(written); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q is %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestAnOpeningCoversOnlyWhatItNames(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.org a.org:443": true, "a.org a.org:80": true, "a.org:22 a.org:22": true, "*.a.org b.c.a.org:443": true,
		"a.org a.org:22": false, "a.org:443 a.org:80": false, "a.org b.a.org:443": false, "a.org a.org.evil.test:443": false,
		"*.a.org a.org:443": false, "*.a.org nota.org:443": false, "localhost:80 localhost:443": false,
	} {
		first, second, _ := strings.Cut(pair, " ")
		opening, _ := ParseAddress(first)
		target, _ := ParseAddress(second)
		if opening.Covers(target) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestWhereANameMayLead(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "93.184.216.34 10.0.0.7 192.168.1.2 2606:4700::1 fd12::1 64:ff9b::5db8:d822",
		false: `127.0.0.1 127.8.8.8 ::1 :: 0.0.0.0 0.1.2.3 169.254.169.254 ::ffff:169.254.169.254 ::ffff:127.0.0.1 fe80::1%eth0 224.0.0.1
			255.255.255.255 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd00:ec2::254%eth0 64:ff9b::a9fe:a9fe 2002:7f00:1::`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			parsed := netip.MustParseAddr(address)
			refusal := guarded.Control("tcp", netip.AddrPortFrom(parsed, 443).String(), nil)
			if mayDial(parsed) != want || (refusal == nil) != want {
				t.Errorf("%s: want %t", address, want)
			}
		}
	}
}

func TestAHostThatWasNotResolvedIsSuggested(t *testing.T) {
	for _, output := range []string{
		"npm error request to https://a.test/x failed, reason: getaddrinfo EAI_AGAIN a.test",
		"curl: (6) Could not resolve host: a.test",
		`Get "https://a.test/x": dial tcp: lookup a.test on [::1]:53: connection refused`,
		"HTTPSConnectionPool(host='a.test', port=443): Temporary failure in name resolution",
		"java.net.UnknownHostException: a.test",
	} {
		if obstacle, _ := new(Box).Blame(Result{}, output); !slices.Equal(obstacle.Openings, []string{"a.test"}) {
			t.Errorf("%s: %q", output, obstacle.Openings)
		}
	}
}

func TestTheSettingsForAMac(t *testing.T) {
	mounts := view{
		"/Users": {access: hidden}, "/Users/a/.nvm": {}, "/Users/a/shop": {access: writable}, "/Users/a/shop/.git": {},
		"/Users/a/shop/.env": {access: hidden, file: true}, "/private/tmp": {access: private},
	}
	s := settingsFor(mounts, order{}, "darwin")
	for _, c := range []struct {
		got  []string
		want string
	}{
		{s.Filesystem.DenyRead, "/Users /Users/a/shop/.env /private/tmp"},
		{s.Filesystem.AllowRead, "/Users/a/.nvm /Users/a/shop"},
		{s.Filesystem.AllowWrite, "/Users/a/shop"},
		{s.Filesystem.DenyWrite, "/Users/a/shop/.env /Users/a/shop/.git"},
		{s.Network.AllowUnixSockets, "/Users/a/shop"},
	} {
		if strings.Join(c.got, " ") != c.want {
			t.Errorf("got %q, want %s", c.got, c.want)
		}
	}
	if s.Network.AllowAllUnixSockets || s.AllowTrustService || len(s.Network.AllowedDomains) > 0 {
		t.Errorf("it opens too much: %+v", s)
	}
}
