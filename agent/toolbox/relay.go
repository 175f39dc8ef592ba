package toolbox

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net"

	"ultraplan/agent"
	"ultraplan/agent/host"
	"ultraplan/agent/process"
)

// Relay gives a command that stands in for a local MCP server, for an agent that talks to servers
// itself. All that the server says through it is masked. dir is private, and lasts until Close.
func (b *Box) Relay(server agent.Server, dir string) ([]string, error) {
	command, err := b.serverCommand(server)
	if err != nil {
		return nil, err
	}
	open, end := context.WithCancel(context.Background())
	b.closers = append(b.closers, end)
	return host.Listen(open, dir, rand.Text()[:8], func(agent net.Conn) { b.relay(command, agent) })
}

// relay runs a server until it or the agent hangs up.
func (b *Box) relay(command process.Command, agent net.Conn) {
	b.commands.RLock()
	defer b.commands.RUnlock()
	defer agent.Close()
	server, err := process.Start(command)
	if err != nil {
		return // the agent reports a server that hangs up
	}
	defer server.Stop(0)
	go func() {
		_, _ = io.Copy(server.Stdin, agent)
		server.Stop(0)
	}()
	messages := bufio.NewReader(server.Stdout)
	for {
		message, err := messages.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = agent.Write(b.Mask().JSON(message)) // if the agent is gone, the copy above ends
	}
}
