package host

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

const relayArgument = "__relay"

// Listen serves on a socket in dir, a private folder with a short path, until ctx
// ends. It gives the command of a stdio MCP server that leads there. Unlike HTTP,
// that route has no time limit and is closed to other users.
func Listen(ctx context.Context, dir, name string, serve func(net.Conn)) (command []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, name)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return []string{self, relayArgument, socket}, nil
}

// RunRelay never returns if this process was started by a command from Listen. An
// executable that uses Listen calls it before anything else.
func RunRelay() {
	if len(os.Args) != 3 || os.Args[1] != relayArgument {
		return
	}
	conn, err := net.Dial("unix", os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		syscall.Exit(0) // whichever side ends, the other has nobody left to talk to
	}
	go pipe(conn, os.Stdin)
	pipe(os.Stdout, conn)
}
