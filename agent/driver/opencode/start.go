package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/host"
	"ultraplan/agent/instruct"
	"ultraplan/agent/toolbox"
)

// maxOutput is past any result. The tools bound their own, and the rest of a cut one could not be read.
const maxOutput = 256 << 10

// Start implements agent.Agent.
func (a *Agent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	return a.Open(ctx, spec, a.start)
}

// start opens the conversation that the spec resumes in its lane, or else a new one in a new lane.
func (a *Agent) start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	lane, id := newLaneName(), ""
	if resumed := sessionID().FindStringSubmatch(spec.Resume); resumed != nil {
		lane, id = resumed[1], resumed[2]
	}
	return a.enter(ctx, spec, lane, func(ctx context.Context, s *session) (err error) {
		s.conversation, err = s.dialect.open(ctx, id)
		if err != nil {
			return err
		}
		return s.follow(ctx)
	})
}

// enter sets a lane up, with its account, and has the session's last step of starting taken.
func (a *Agent) enter(ctx context.Context, spec agent.Spec, lane string, last step) (*session, error) {
	user, err := a.loadUser(spec.Access)
	if err != nil {
		return nil, err
	}
	for {
		// Each further try has more of the user's variables, so this ends.
		s, err := a.try(ctx, spec, user, lane, last)
		if _, again := errors.AsType[withheldError](err); !again {
			return s, err
		}
	}
}

// step is a part of a session's start.
type step func(starting context.Context, s *session) error

func (a *Agent) try(ctx context.Context, spec agent.Spec, user user, lane string, last step) (*session, error) {
	server, err := a.server(user, spec)
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, feed.Startup)
	defer cancel()
	box, err := toolbox.Open(starting, spec, a.Env)
	if err != nil {
		server.release()
		return nil, err
	}
	s := &session{
		Session: a.NewSession(ctx, spec, box), lane: lane, server: server, api: server.api,
	}
	s.api.dir = laneDir(a.Env, lane)
	err = s.writeConfig(user)
	if err == nil {
		err = s.connect(starting, user, last)
	}
	go s.attend(a.Enrol(s))
	if err == nil {
		return s, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if starting.Err() != nil {
		err = program.Silent(feed.Startup)
		server.stop(program.Silent(feed.Startup))
	}
	if withheld, ok := errors.AsType[withheldError](err); ok {
		a.replace(server, withheld.variables)
	}
	_ = agent.Discard(s)
	return nil, err
}

// writeConfig writes the lane's config, and starts to serve its tools.
func (s *session) writeConfig(user user) error {
	s.Box.Instructions = user.projectInstructions(s.Spec, s.Box.Mask())
	tools := s.tools()
	c := newConfig(s.lane, lanePermission(s.Spec, tools))
	c.switchOff(user.servers)
	if err := c.record(s.Spec); err != nil {
		return err
	}
	c.Output.Lines, c.Output.Bytes = maxOutput, maxOutput
	own := c.Agents[s.lane]
	own.Prompt = instruct.Prompt(preamble, s.Spec) + s.Box.Instructions.Standing()
	c.Agents[s.lane] = own
	if len(tools) > 0 {
		served := host.NewServer(tools, s.Feed)
		relay, err := host.Listen(s.Feed.Life(), s.server.dir, newLaneName(), func(conn net.Conn) {
			_ = served.Run(s.Feed.Life(), &mcp.IOTransport{Reader: conn, Writer: conn}) // it ends when either side hangs up
		})
		if err != nil {
			return s.server.explain(err)
		}
		c.Servers[agent.HostServer] = serverConfig{Type: "local", Command: relay, Enabled: true}
	}
	gate, err := s.openGate()
	if err != nil {
		return s.server.explain(err)
	}
	c.Instructions = []string{gate}
	err = makeProject(s.api.dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(s.api.dir, "opencode.json"), c.encodeOver(user.accepted), 0o600)
	}
	if err != nil {
		return fmt.Errorf("making a working folder for opencode: %w; make it writable, or set XDG_CACHE_HOME", err)
	}
	return nil
}

// connect has the process load the lane, and chooses the user's model.
func (s *session) connect(ctx context.Context, user user, last step) error {
	if err := s.server.awaitReady(ctx); err != nil {
		return err
	}
	s.dialect = &v1{session: s}
	if isV2(s.server.version) {
		s.dialect = &v2{session: s, inbox: map[string]bool{}}
	}
	usable, err := s.dialect.load(ctx, user)
	if err == nil {
		s.Identity, err = s.chooseModel(ctx, user, usable)
	}
	if err == nil {
		err = last(ctx, s)
	}
	_, worded := errors.AsType[*agent.Failure](err)
	_, withheld := errors.AsType[withheldError](err)
	if err == nil || worded || withheld || errors.Is(err, scaffold.ErrForgotten) || ctx.Err() != nil {
		return err
	}
	return s.server.explain(err)
}

// serverState is what opencode says of an MCP server.
type serverState struct{ Status, Error string }

// checkRelay is needed because opencode goes on in silence without a server that fails.
func (s *session) checkRelay(own serverState) error {
	if len(s.Box.Served()) == 0 || own.Status == "connected" {
		return nil
	}
	return program.Crashed("it cannot reach its tools: " + cmp.Or(own.Error, "a policy may forbid the MCP server "+agent.HostServer))
}

// forgotten makes scaffold.ErrForgotten of the answer that there is no such conversation.
func forgotten(err error) error {
	if refused, answered := errors.AsType[*statusError](err); answered && refused.status < http.StatusInternalServerError {
		return scaffold.ErrForgotten
	}
	return err
}
