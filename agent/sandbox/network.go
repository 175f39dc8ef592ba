package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ultraplan/agent/environ"
)

// proxyPort is where a command with a loopback of its own finds the proxy. The kernel gives no client a port so high.
const proxyPort = 61080

// network is the outer end of a box's openings. It is safe for concurrent use.
type network struct {
	spec    Spec
	scratch *scratch
	shared  bool // commands have this machine's loopback, and need no doors
	proxy   *proxy
	server  *http.Server
	port    int // the proxy's, as commands see it

	mu    sync.Mutex
	doors map[int]net.Listener // to this machine's ports
}

func newNetwork(spec Spec, scratch *scratch, sharesLoopback bool) (*network, error) {
	n := &network{spec: spec, scratch: scratch, shared: sharesLoopback, port: proxyPort, doors: map[int]net.Listener{}}
	kind, address := "unix", doorPath(scratch.shared(openFolder), proxyPort)
	if n.shared {
		kind, address = "tcp", "127.0.0.1:0"
	}
	listener, err := net.Listen(kind, address)
	if err != nil {
		return nil, err
	}
	if n.shared {
		n.port = listener.Addr().(*net.TCPAddr).Port
	}
	onward := usersProxy(spec.Env)
	n.proxy = &proxy{open: n.openings, onward: onward.ProxyFunc()}
	n.server = &http.Server{Handler: n.proxy, ReadHeaderTimeout: dialTimeout, ErrorLog: silent}
	go func() { _ = n.server.Serve(listener) }() // it ends at close
	return n, nil
}

func (n *network) openings() (addresses []Address) {
	for _, opening := range n.spec.Openings() {
		if address, err := ParseAddress(opening); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// connect gives an order the present openings. disconnect is for the command's end, and lists the hosts that it was refused.
func (n *network) connect(o *order, server bool) (disconnect func() []string, err error) {
	open := n.openings()
	// The variables would change what many a test's mock intercepts, so they are set only where they are of use.
	users := usersProxy(o.Env)
	o.proxied = users.HTTPProxy+users.HTTPSProxy != "" || slices.ContainsFunc(open, func(a Address) bool { return a.Host != localhost })
	if o.proxied {
		o.Env = withProxy(o.Env, n.port)
	}
	if n.shared {
		return n.proxy.takeRefused, nil
	}
	if err := n.setDoors(open); err != nil {
		return nil, err
	}
	served := n.scratch.shared(servedFolder)
	o.Doors = []string{n.scratch.shared(openFolder)}
	servers, _ := os.ReadDir(served) // what cannot be listed cannot be reached
	for _, other := range servers {
		o.Doors = append(o.Doors, filepath.Join(served, other.Name()))
	}
	if !server {
		return n.proxy.takeRefused, nil
	}
	ownDoors, err := os.MkdirTemp(served, "")
	o.Serves = ownDoors
	return func() []string {
		os.RemoveAll(ownDoors)
		return n.proxy.takeRefused()
	}, err
}

// setDoors opens a door to each of this machine's ports that is open, and closes the others.
func (n *network) setDoors(open []Address) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for port, door := range n.doors {
		if !slices.Contains(open, Loopback(port)) {
			door.Close()
			delete(n.doors, port)
		}
	}
	for _, address := range open {
		if address.Host != localhost || address.Port == proxyPort || n.doors[address.Port] != nil {
			continue
		}
		door, err := openDoor(n.scratch.shared(openFolder), address.Port)
		if err != nil {
			return err
		}
		n.doors[address.Port] = door
	}
	return nil
}

func (n *network) close() {
	n.server.Close()
	_ = n.setDoors(nil) // only opening one can fail
}

// withProxy leads programs to our proxy. The JVM reads no such variable, so its build tools are given properties.
func withProxy(env environ.Env, port int) environ.Env {
	env = env.Without("ALL_PROXY", "all_proxy", "npm_config_*proxy").With("NODE_USE_ENV_PROXY=1")
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		value := "http://127.0.0.1:" + strconv.Itoa(port)
		if name == "no_proxy" {
			value = "localhost,127.0.0.1,::1"
		}
		env = env.With(name+"="+value, strings.ToUpper(name)+"="+value)
	}
	properties := fmt.Sprintf(" -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d", port)
	return env.With("GRADLE_OPTS="+env.Get("GRADLE_OPTS")+properties, "MAVEN_OPTS="+env.Get("MAVEN_OPTS")+properties)
}
