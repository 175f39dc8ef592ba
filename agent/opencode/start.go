package opencode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/coder/acp-go-sdk"

	"ultraplan/agent"
	"ultraplan/agent/feed"
	"ultraplan/agent/host"
	"ultraplan/agent/toolbox"
)

const maxOutput = 256 << 10

var errForgotten = errors.New("opencode does not know the conversation")

// Start implements agent.Agent.
func (a *Agent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	var s *session
	err := errForgotten
	if id := sessionID().FindStringSubmatch(spec.Resume); id != nil {
		a.sessions.Release(spec.Resume)
		s, err = a.start(ctx, spec, id[1], acp.SessionId(id[2]))
	}
	if errors.Is(err, errForgotten) {
		s, err = a.start(ctx, spec, newLaneName(), "")
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// start opens a conversation in a lane: the one with that ID, or else a new one.
func (a *Agent) start(ctx context.Context, spec agent.Spec, lane string, id acp.SessionId) (*session, error) {
	user := loadUser(a.env)
	server, err := a.server(user, spec)
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, feed.Startup)
	defer cancel()
	box, err := toolbox.Open(starting, spec, a.env)
	if err != nil {
		return nil, err
	}
	s := &session{
		lane: lane, id: id, dir: laneDir(a.env, lane), home: a.env.Home(), spec: spec,
		server: server, box: box, steps: newSteps(), feed: feed.New(ctx, program), over: make(chan struct{}),
	}
	s.calls.init()
	if err = s.furnish(user); err == nil {
		err = s.open(starting)
	}
	go s.attend(a.sessions.Add(s))
	if err == nil {
		return s, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if starting.Err() != nil {
		err = program.Silent(feed.Startup)
		server.stop(program.Silent(feed.Startup))
	}
	_ = agent.Discard(s)
	return nil, err
}

// furnish writes the lane's config, and starts to serve its tools.
func (s *session) furnish(user user) error {
	tools := s.tools()
	c := newConfig(s.lane, lanePermission(s.spec.Mode, tools), user)
	if err := c.record(s.spec); err != nil {
		return err
	}
	// The tools bound their own output, and the rest of a cut one could not be read.
	c.Output.Lines, c.Output.Bytes = maxOutput, maxOutput
	own := c.Agents[s.lane]
	own.Prompt = instructions(s.spec, user.env)
	c.Agents[s.lane] = own
	if len(tools) > 0 {
		relay, err := host.Listen(s.feed.Life(), host.NewServer(tools, s.feed), s.server.dir, newLaneName())
		if err != nil {
			return s.server.explain(err)
		}
		c.Servers[agent.HostServer] = serverConfig{Type: "local", Command: relay, Enabled: true}
	}
	err := makeProject(s.dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(s.dir, "opencode.json"), c.encode(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("making a working folder for opencode: %w; make it writable, or set XDG_CACHE_HOME", err)
	}
	return nil
}

// open begins or resumes the conversation, under the lane's agent and the spec's model.
func (s *session) open(ctx context.Context) error {
	select {
	case <-s.server.ready:
	case <-s.server.life.Done():
		return s.server.explain(s.server.life.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
	options, err := s.enter(ctx)
	if err != nil {
		return err
	}
	if current(options, "mode") != s.lane {
		if options, err = s.choose(ctx, "mode", s.lane); err != nil || current(options, "mode") != s.lane {
			return program.Unlocked("it did not take the restricted agent")
		}
	}
	if s.spec.Model != "" {
		if options, err = s.choose(ctx, "model", s.spec.Model); err != nil && !s.server.lost() {
			return program.UnknownModel(detail(err) + "; `opencode models` lists them")
		} else if err != nil {
			return s.server.explain(err)
		}
	}
	if s.model = current(options, "model"); !offered(options, "model") {
		return program.NoLoginFor(s.model)
	}
	earlier, _ := get[struct{ Cost float64 }](ctx, s, "/session/"+string(s.id))
	s.feed.StartCost(earlier.Cost, false)
	s.followSteps(earlier.Cost)
	s.server.route(s.id, s)
	return s.checkRelay(ctx)
}

func (s *session) enter(ctx context.Context) ([]acp.SessionConfigOption, error) {
	if s.id != "" {
		resumed, err := acp.SendRequest[acp.ResumeSessionResponse](s.server.conn, ctx, acp.AgentMethodSessionResume, acp.ResumeSessionRequest{SessionId: s.id, Cwd: s.dir})
		if err != nil {
			return nil, errForgotten
		}
		return resumed.ConfigOptions, nil
	}
	made, err := acp.SendRequest[acp.NewSessionResponse](s.server.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: s.dir, McpServers: []acp.McpServer{}})
	if err != nil {
		return nil, s.explainRefusal(ctx, err)
	}
	s.id = made.SessionId
	return made.ConfigOptions, nil
}

func (s *session) choose(ctx context.Context, option acp.SessionConfigId, value string) ([]acp.SessionConfigOption, error) {
	choice := &acp.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: option, Value: acp.SessionConfigValueId(value)}
	answer, err := acp.SendRequest[acp.SetSessionConfigOptionResponse](s.server.conn, ctx, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{ValueId: choice})
	return answer.ConfigOptions, err
}

func find(options []acp.SessionConfigOption, id acp.SessionConfigId) acp.SessionConfigOptionSelect {
	for _, option := range options {
		if option.Select != nil && option.Select.Id == id {
			return *option.Select
		}
	}
	return acp.SessionConfigOptionSelect{}
}

func current(options []acp.SessionConfigOption, id acp.SessionConfigId) string {
	return string(find(options, id).CurrentValue)
}

// offered reports whether an option's value is among its choices. opencode lists
// only the models that it has a login for, but starts with any that its config names.
func offered(options []acp.SessionConfigOption, id acp.SessionConfigId) bool {
	option := find(options, id)
	choices := option.Options.Ungrouped
	return option.Options.Grouped != nil ||
		choices != nil && slices.ContainsFunc(*choices, func(choice acp.SessionConfigSelectOption) bool { return choice.Value == option.CurrentValue })
}

// checkRelay is needed because opencode goes on in silence without a server that fails.
func (s *session) checkRelay(ctx context.Context) error {
	servers, _ := get[map[string]struct{ Status, Error string }](ctx, s, "/mcp")
	if own, listed := servers[agent.HostServer]; listed && own.Status == "failed" {
		return program.Crashed("it cannot reach its tools: " + own.Error)
	}
	return nil
}
