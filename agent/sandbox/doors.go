package sandbox

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A door is a Unix socket that leads to a loopback port of whoever made it, and is named after that port.
// Doors carry connections between network namespaces: from a command to this machine, or to a command that serves.

// doorInterval is how often a first process looks for the ports of a server, which may begin to listen at any time.
const doorInterval = 50 * time.Millisecond

var loopbacks = []string{"127.0.0.1", "::1"}

func doorPath(folder string, port int) string { return filepath.Join(folder, strconv.Itoa(port)) }

// openDoor makes a door to one of this process's loopback ports.
func openDoor(folder string, port int) (net.Listener, error) {
	door, err := net.Listen("unix", doorPath(folder, port))
	if err != nil {
		return nil, err
	}
	go forward(door, func() (conn net.Conn, err error) {
		for _, host := range loopbacks {
			if conn, err = net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
				break
			}
		}
		return conn, err
	})
	return door, nil
}

// forward joins each connection to a new one, until the listener is closed.
func forward(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := dial(); err == nil {
				defer server.Close()
				splice(client, server)
			}
		}()
	}
}

// splice copies both ways until both have ended. The end of one way is passed on by itself.
func splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			to.Close()
		}
	}
	poured := make(chan struct{})
	go func() {
		defer close(poured)
		pour(a, b)
	}()
	pour(b, a)
	<-poured
}

// doorkeeper is the inner end of the doors, in a sandbox's first process.
type doorkeeper struct {
	order
	taken map[int]bool // the ports that have a door, whichever way it leads
}

// keepDoors gives each door its port before it returns, and goes on to follow the servers.
func keepDoors(o order) {
	keeper := doorkeeper{order: o, taken: map[int]bool{}}
	if o.Serves != "" {
		for _, port := range ListeningPorts() { // the launcher's own
			keeper.taken[port] = true
		}
	}
	keeper.takeDoors()
	go func() {
		for range time.Tick(doorInterval) {
			keeper.takeDoors()
			keeper.offerPorts()
		}
	}()
}

func (k doorkeeper) takeDoors() {
	for _, folder := range k.Doors {
		doors, _ := os.ReadDir(folder) // that of a server goes with it
		for _, door := range doors {
			port, err := strconv.Atoi(door.Name())
			if err != nil || k.taken[port] {
				continue
			}
			k.taken[port] = true
			for _, host := range loopbacks {
				// There may be no IPv6, or the command has the port itself.
				if listener, err := net.Listen("tcp", net.JoinHostPort(host, door.Name())); err == nil {
					go forward(listener, func() (net.Conn, error) { return net.Dial("unix", doorPath(folder, port)) })
				}
			}
		}
	}
}

func (k doorkeeper) offerPorts() {
	if k.Serves == "" {
		return
	}
	for _, port := range ListeningPorts() {
		if !k.taken[port] {
			_, err := openDoor(k.Serves, port)
			k.taken[port] = err == nil
		}
	}
}

// ListeningPorts lists the TCP ports on which something listens, without connecting to any. Only Linux tells.
func ListeningPorts() (ports []int) {
	const listening = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		content, _ := os.ReadFile(table) // there may be no IPv6
		for line := range strings.Lines(string(content)) {
			fields := strings.Fields(line)
			if len(fields) < 4 || fields[3] != listening {
				continue
			}
			_, hex, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
				ports = append(ports, int(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
