// Package web is the fetch tool: it reads a public web page as text, and cannot
// be led to this machine or its network.
package web

import (
	"context"
	_ "embed" // the tool's description
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"ultraplan/agent"
)

const (
	maxBody      = 2 << 20 // bytes, after decompression
	maxRedirects = 8
	patience     = 30 * time.Second // for one request; waiting for the user's yes does not count
)

//go:embed fetch.md
var description string

type arguments struct {
	URL    string `json:"url" jsonschema:"the page's whole http or https address"`
	Offset int    `json:"offset,omitempty" jsonschema:"where to go on in a long page, as the previous part said"`
}

// Tool makes the fetch tool. Unless approve is nil, it is asked before anything
// is sent, a name lookup included, and again if a redirect leads to another host.
func Tool(approve func(ctx context.Context, url string) error) agent.Tool {
	return fetcher{
		approve: approve, allowed: public, patience: patience, proxy: httpproxy.FromEnvironment().ProxyFunc(),
		lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
	}.tool()
}

type fetcher struct {
	approve  func(context.Context, string) error
	allowed  func(netip.Addr) bool
	lookup   func(ctx context.Context, host string) ([]netip.Addr, error)
	proxy    func(*url.URL) (*url.URL, error)
	patience time.Duration
}

func (f fetcher) tool() agent.Tool {
	return agent.NewTool("fetch", strings.TrimSpace(description), func(ctx context.Context, a arguments) (string, error) {
		page, err := f.follow(ctx, a.URL)
		if err != nil {
			return "", err
		}
		return page.part(a.Offset)
	})
}

// follow judges each address that it is sent to as it judged the first.
func (f fetcher) follow(ctx context.Context, raw string) (page, error) {
	approved := ""
	for range maxRedirects + 1 {
		address, err := parseURL(raw)
		if err == nil && address.Hostname() != approved {
			approved, err = address.Hostname(), f.ask(ctx, address)
		}
		var got page
		if err == nil {
			got, err = f.get(ctx, address)
		}
		if err != nil {
			return page{}, fmt.Errorf("fetch %.200q: %w", raw, err)
		}
		if got.redirect == "" {
			return got, nil
		}
		raw = got.redirect
	}
	return page{}, fmt.Errorf("fetch %.200q: it is still redirecting after %d steps; try another page", raw, maxRedirects)
}

// ask spares the user a question about an address that would be refused anyway.
func (f fetcher) ask(ctx context.Context, address *url.URL) error {
	if ip, err := netip.ParseAddr(address.Hostname()); err == nil && !f.allowed(ip) {
		return notPublic(address.Hostname())
	}
	if f.approve == nil {
		return nil
	}
	return f.approve(ctx, address.String())
}

func (f fetcher) get(ctx context.Context, address *url.URL) (_ page, err error) {
	tooSlow := fmt.Errorf("no whole answer came in %v; try again, or try another page", f.patience)
	ctx, cancel := context.WithTimeoutCause(ctx, f.patience, tooSlow)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	transport, err := f.route(ctx, address)
	if err != nil {
		return page{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return page{}, err
	}
	request.Header.Set("User-Agent", "ultraplan")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return page{}, fmt.Errorf("%w; try again, or try another page", err)
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return page{redirect: next.String()}, nil
	}
	if response.StatusCode/100 != 2 {
		return page{}, fmt.Errorf("the server answered %d %s; try another page", response.StatusCode,
			http.StatusText(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return page{}, fmt.Errorf("the page broke off: %w; try again", err)
	}
	return readPage(address.String(), response.Header.Get("Content-Type"), body)
}

// route judges every address of the host. Without a proxy it then connects to
// those very addresses, so a second lookup cannot give another answer.
func (f fetcher) route(ctx context.Context, address *url.URL) (*http.Transport, error) {
	addresses, err := f.resolve(ctx, address.Hostname())
	if err != nil {
		return nil, err
	}
	proxy, err := f.proxy(address)
	if err != nil {
		return nil, fmt.Errorf("%w; the proxy variables need mending", err)
	}
	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
		return transport, nil
	}
	transport.DialContext = func(ctx context.Context, network, hostPort string) (net.Conn, error) {
		_, port, err := net.SplitHostPort(hostPort)
		// One address that never answers must leave time for the others.
		dialer := net.Dialer{Timeout: f.patience / time.Duration(min(len(addresses), 6))}
		for _, ip := range addresses {
			var conn net.Conn
			conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
		}
		return nil, err
	}
	return transport, nil
}

func (f fetcher) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := f.lookup(ctx, host)
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(lookup.Err) // the rest names the local resolver
	}
	if err == nil && len(addresses) == 0 {
		err = errors.New("it has no address")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be looked up on this machine: %w; check the name, or go on without the page", host, err)
	}
	for _, ip := range addresses {
		if !f.allowed(ip) {
			return nil, notPublic(host)
		}
	}
	return addresses, nil
}
