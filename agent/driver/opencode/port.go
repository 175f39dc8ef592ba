package opencode

import (
	"net"
	"strconv"
)

// reservePort finds a port on loopback for opencode, which takes seconds to bind it. The port is
// left in TIME_WAIT, so for a minute the system gives it only to a listener that names it.
func reservePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	defer client.Close()
	served, err := listener.Accept()
	if err != nil {
		return "", err
	}
	served.Close() // the end that closes first is the one that waits
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}
