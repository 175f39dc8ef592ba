package web

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAddressRule(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "93.184.215.14 172.32.0.1 2606:4700::1 ::ffff:93.184.215.14",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 168.63.129.16
			224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::ffff:168.63.129.16 ::127.0.0.1 fe80::1%eth0 fd00:ec2::254
			64:ff9b::7f00:1 2002:7f00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if public(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: public is not %v", address, want)
			}
		}
	}
}

func TestParseURL(t *testing.T) {
	for _, raw := range append(strings.Fields(`file:///etc/hosts ftp://example.org gopher://example.org example.org //example.org http:// http:example.org
		http://a:b@example.org http://localhost http://LOCALHOST.:80 http://a.localhost http://printer.local http://metadata.google.internal http://intranet
		http://2130706433 http://0x7f000001 http://0x7f.1 http://127.1 http://0177.0.0.1 http://127.0.0.1. http://１２７。０。０。１ http://ⓛocalhost http://[::1`),
		"", "http://example.org/\n\nGET", "http://example.org/"+strings.Repeat("a", maxURL)) {
		if got, err := parseURL(raw); err == nil {
			t.Errorf("%q was accepted as %s", raw, got)
		}
	}
	if got, err := parseURL(" HTTPS://Bücher.example:8443/a?b#c "); err != nil || got.String() != "https://xn--bcher-kva.example:8443/a?b" {
		t.Errorf("got %v, %v", got, err)
	}
}

// site is a server on loopback under made-up names, and a fetcher that can reach nothing else.
type site struct {
	fetcher
	server *httptest.Server
	hits   atomic.Int32
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	t.Helper()
	s := &site{}
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		handler(w, r)
	}))
	t.Cleanup(s.server.Close)
	own := netip.MustParseAddrPort(s.server.Listener.Addr().String()).Addr()
	// The same server in another spelling stands for a forbidden address.
	forbidden := netip.AddrFrom16(own.As16())
	s.fetcher = fetcher{
		patience: time.Minute,
		allowed:  func(ip netip.Addr) bool { return ip == own },
		proxy:    func(*url.URL) (*url.URL, error) { return nil, nil },
		lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return map[string][]netip.Addr{"a.test": {own}, "b.test": {own}, "inner.test": {forbidden}, "mixed.test": {own, forbidden}}[host], nil
		},
	}
	return s
}

func (s *site) at(host, path string) string {
	return strings.Replace(s.server.URL, "127.0.0.1", host, 1) + path
}

func (s *site) fetch(t *testing.T, address string, offset int) (string, error) {
	raw, err := json.Marshal(arguments{URL: address, Offset: offset})
	if err != nil {
		t.Fatal(err)
	}
	return s.tool().Run(t.Context(), raw)
}

func redirecting(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	fmt.Fprint(w, "arrived at ", r.Host)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestRealToolRefusesLoopbackUnasked(t *testing.T) {
	s := newSite(t, redirecting)
	tool := Tool(func(context.Context, string) error { return errors.New("the user was asked") })
	_, err := tool.Run(t.Context(), fmt.Appendf(nil, `{"url": %q}`, s.server.URL))
	wantError(t, err, "not a public address")
	if s.hits.Load() != 0 {
		t.Error("the server was reached")
	}
}

func TestEveryHopIsJudged(t *testing.T) {
	s := newSite(t, redirecting)
	for to, want := range map[string]string{
		s.at("inner.test", "/"): "not a public address", s.at("mixed.test", "/"): "not a public address",
		s.at("none.test", "/"): "cannot be looked up", "file:///page": "only http and https",
	} {
		s.hits.Store(0)
		_, err := s.fetch(t, s.at("a.test", "/?to="+to), 0)
		wantError(t, err, want)
		if s.hits.Load() != 1 {
			t.Errorf("%s: %d requests", to, s.hits.Load())
		}
	}
}

func TestApprovalForEachHost(t *testing.T) {
	s := newSite(t, redirecting)
	var asked []string
	s.approve = func(_ context.Context, address string) error { asked = append(asked, address); return nil }
	first := s.at("a.test", "/?to="+url.QueryEscape("/next?to="+s.at("b.test", "/end")))
	if got, err := s.fetch(t, first, 0); err != nil || !strings.Contains(got, "arrived at b.test") {
		t.Errorf("got %q, %v", got, err)
	}
	if want := []string{first, s.at("b.test", "/end")}; !slices.Equal(asked, want) {
		t.Errorf("asked about %q, want %q", asked, want)
	}
	s.approve = func(context.Context, string) error { return errors.New("the user said no") }
	s.lookup = nil // a lookup would already tell the name to a stranger
	_, err := s.fetch(t, first, 0)
	wantError(t, err, "the user said no")
}

func TestProxyGetsOnlyJudgedHosts(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.RequestURI) })
	s.proxy = func(*url.URL) (*url.URL, error) { return url.Parse(s.server.URL) }
	_, err := s.fetch(t, s.at("inner.test", "/"), 0)
	wantError(t, err, "not a public address")
	if got, err := s.fetch(t, s.at("a.test", "/x"), 0); err != nil || !strings.HasSuffix(got, "proxied "+s.at("a.test", "/x")) || s.hits.Load() != 1 {
		t.Errorf("got %q, %v after %d requests", got, err, s.hits.Load())
	}
}

func TestLimits(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/plain")
			for packed := gzip.NewWriter(w); packed.Flush() == nil; {
				_, _ = io.WriteString(packed, strings.Repeat("€", 1<<14))
			}
		case "/stall":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	})
	for offset, want := range map[int]string{0: "with offset 20000.]", maxBody/3 - 1: "\n\n€\n\n[The page goes on, but only its first 2 MB are read.]"} {
		if got, err := s.fetch(t, s.at("a.test", "/endless"), offset); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("at %d: got %.200q, %v", offset, got, err)
		}
	}
	_, err := s.fetch(t, s.at("a.test", "/endless"), -1)
	wantError(t, err, "outside the page")
	_, err = s.fetch(t, s.at("a.test", "/loop"), 0)
	wantError(t, err, "still redirecting")
	_, err = s.fetch(t, s.at("a.test", "/gone"), 0)
	wantError(t, err, "404")
	s.patience = 50 * time.Millisecond
	_, err = s.fetch(t, s.at("a.test", "/stall"), 0)
	wantError(t, err, "no whole answer")
}

func TestPagesBecomeText(t *testing.T) {
	late := strings.Repeat("a", 2000) + " café"
	for _, c := range []struct{ kind, body, want string }{
		{"text/html", `<nav>menu</nav><h1>Title</h1><script>x()</script><p>See <a href="/b">this</a>.<img src="data:x">`, "# Title\n\nSee [this](/b)."},
		{"", "<html><table><tr><th>k<th>v<tr><td>a<td>1</table>", "k | v |\n\na | 1 |"},
		{"text/html", strings.Repeat("<blockquote>", 100) + "deep", strings.Repeat("> ", 8) + "deep"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/plain", late, late},
		{"application/vnd.api+json", `{"a": "<b>"}`, `{"a": "<b>"}`},
	} {
		if got, err := readPage("", c.kind, []byte(c.body)); err != nil || got.text != c.want {
			t.Errorf("%.40q: got %q, %v; want %q", c.body, got.text, err, c.want)
		}
	}
	_, err := readPage("", "application/octet-stream", []byte("%PDF-1.7"))
	wantError(t, err, "application/pdf, not text")
}
