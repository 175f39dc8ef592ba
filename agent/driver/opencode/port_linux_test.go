package opencode

import (
	"net"
	"testing"
)

func TestAReservedPortGoesOnlyToOneWhoNamesIt(t *testing.T) {
	port, err := reservePort()
	if err != nil {
		t.Fatal(err)
	}
	reserved := "127.0.0.1:" + port
	listen := func(address string) string {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		return listener.Addr().String()
	}
	for range 20_000 {
		if listen("127.0.0.1:0") == reserved {
			t.Fatal("another listener was given the port")
		}
	}
	listen(reserved)
}
