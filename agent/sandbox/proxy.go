package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"ultraplan/agent/environ"
)

const (
	dialTimeout = 30 * time.Second
	// maxRefused bounds the hosts that one command can have the user asked about.
	maxRefused = 5
)

// proxy is an HTTP proxy to the hosts that are open. It never looks into a tunnel.
type proxy struct {
	open func() []Address
	// onward gives the user's own proxy for a URL, or nil.
	onward func(*url.URL) (*url.URL, error)

	mu      sync.Mutex
	refused []string
}

// usersProxy reads the proxy variables.
func usersProxy(env environ.Env) httpproxy.Config {
	either := func(upper, lower string) string { return cmp.Or(env.Get(upper), env.Get(lower)) }
	return httpproxy.Config{
		HTTPProxy: either("HTTP_PROXY", "http_proxy"), HTTPSProxy: either("HTTPS_PROXY", "https_proxy"), NoProxy: either("NO_PROXY", "no_proxy"),
	}
}

// guarded checks the very address that it dials, so that no second lookup can give another.
var guarded = &net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || !mayDial(resolved.Addr()) {
		return errors.New("its name leads to a loopback, link-local or metadata address")
	}
	return nil
}}

var silent = log.New(io.Discard, "", 0)

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme := cmp.Or(r.URL.Scheme, "https")
	usualPort := map[string]string{"http": "80", "https": "443"}[scheme]
	target, err := ParseAddress(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), usualPort)))
	if err == nil {
		err = p.admit(target)
	}
	if err != nil {
		http.Error(w, "ultraplan's sandbox: "+err.Error(), http.StatusForbidden)
		return
	}
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, fmt.Sprintf("ultraplan's sandbox could not reach %s: %v", target, err), http.StatusBadGateway)
	}
	through, err := p.onward(&url.URL{Scheme: scheme, Host: target.String()})
	switch {
	case err != nil:
		fail(w, r, errors.New("your proxy variables cannot be read"))
	case r.Method == http.MethodConnect:
		if err := tunnel(r.Context(), w, target, through); err != nil {
			fail(w, r, err)
		}
	default:
		transport := &http.Transport{DialContext: guarded.DialContext, DisableKeepAlives: true, DisableCompression: true}
		if through != nil {
			transport.DialContext, transport.Proxy = nil, http.ProxyURL(through)
		}
		forward := httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorHandler: fail, ErrorLog: silent}
		forward.ServeHTTP(w, r)
	}
}

// admit refuses a target that no opening covers, and notes it.
func (p *proxy) admit(target Address) error {
	if target.Host == localhost {
		return errors.New("a port of this machine is reached directly, and not through the proxy")
	}
	if slices.ContainsFunc(p.open(), func(a Address) bool { return a.Covers(target) }) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	name := target.Usual().String()
	if len(p.refused) < maxRefused && !slices.Contains(p.refused, name) && name[0] != '*' {
		p.refused = append(p.refused, name)
	}
	return fmt.Errorf("%s is not open", name)
}

// takeRefused lists the hosts that were refused since it was last called.
func (p *proxy) takeRefused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	refused := p.refused
	p.refused = nil
	return refused
}

// tunnel joins the client to a target. After an error the client can still be answered.
func tunnel(ctx context.Context, w http.ResponseWriter, target Address, through *url.URL) error {
	server, err := dialHost(ctx, target, through)
	if err != nil {
		return err
	}
	defer server.Close()
	client, early, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // a broken end shows in the splice
	_, _ = io.CopyN(server, early, int64(early.Reader.Buffered()))
	splice(client, server)
	return nil
}

// dialHost connects to a target, through the user's proxy unless that is nil.
func dialHost(ctx context.Context, target Address, through *url.URL) (net.Conn, error) {
	if through == nil {
		return guarded.DialContext(ctx, "tcp", target.String())
	}
	if through.Scheme != "http" {
		return nil, fmt.Errorf("your own proxy is a %s one, and only http is followed", through.Scheme)
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), "80")))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(), Header: http.Header{}}
	if password, _ := through.User.Password(); through.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	_ = request.Write(conn) // a broken end shows in the answer
	// A byte at a time, so that nothing that follows the answer is read with it.
	answer, err := http.ReadResponse(bufio.NewReader(byteWise{conn}), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		err = errors.New("your own proxy answered " + answer.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

type byteWise struct{ io.Reader }

func (r byteWise) Read(into []byte) (int, error) { return r.Reader.Read(into[:1]) }
