package opencode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/driver/acp"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/host"
	"ultraplan/agent/instruct"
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
		s, err = a.start(ctx, spec, id[1], id[2])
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
func (a *Agent) start(ctx context.Context, spec agent.Spec, lane, id string) (*session, error) {
	user, err := a.loadUser(spec.Access)
	if err != nil {
		return nil, err
	}
	for {
		// Each further try has more of the user's variables, so this ends.
		s, err := a.try(ctx, spec, user, lane, id)
		if _, again := errors.AsType[withheldError](err); !again {
			return s, err
		}
	}
}

func (a *Agent) try(ctx context.Context, spec agent.Spec, user user, lane, id string) (*session, error) {
	server, err := a.server(user, spec)
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, feed.Startup)
	defer cancel()
	box, err := toolbox.Open(starting, spec, a.env)
	if err != nil {
		server.release()
		return nil, err
	}
	files := user.projectInstructions(spec)
	box.AfterRead = files.After
	s := &session{lane: lane, dir: laneDir(a.env, lane), spec: spec, server: server, steps: newSteps()}
	s.Session = server.NewSession(ctx, spec, box, s)
	s.Feed.OnCompaction(files.Forget)
	err = s.writeConfig(user, instruct.Prompt(preamble, spec)+files.Standing())
	if err == nil {
		err = s.open(starting, user, id)
	}
	go s.Attend(a.sessions.Add(s))
	if err == nil {
		return s, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if starting.Err() != nil {
		err = program.Silent(feed.Startup)
		server.Stop(program.Silent(feed.Startup))
	}
	if withheld, ok := errors.AsType[withheldError](err); ok {
		a.replace(server, withheld.variables)
	}
	if id == "" && s.Conversation() != "" && starting.Err() == nil {
		s.forget()
	} else {
		_ = agent.Discard(s)
	}
	return nil, err
}

// writeConfig writes the lane's config, and starts to serve its tools.
func (s *session) writeConfig(user user, prompt string) error {
	tools := s.Tools()
	c := newConfig(s.lane, lanePermission(s.spec.Mode, tools), user)
	if err := c.record(s.spec); err != nil {
		return err
	}
	// The tools bound their own output, and the rest of a cut one could not be read.
	c.Output.Lines, c.Output.Bytes = maxOutput, maxOutput
	own := c.Agents[s.lane]
	own.Prompt = prompt
	c.Agents[s.lane] = own
	if len(tools) > 0 {
		relay, err := host.Listen(s.Feed.Life(), host.NewServer(tools, s.Feed), s.server.dir, newLaneName())
		if err != nil {
			return s.server.Explain(err)
		}
		c.Servers[agent.HostServer] = serverConfig{Type: "local", Command: relay, Enabled: true}
		gate, err := s.openGate()
		if err != nil {
			return s.server.Explain(err)
		}
		c.Instructions = []string{gate}
	}
	err := makeProject(s.dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(s.dir, "opencode.json"), c.encodeWith(user.accepted), 0o600)
	}
	if err != nil {
		return fmt.Errorf("making a working folder for opencode: %w; make it writable, or set XDG_CACHE_HOME", err)
	}
	return nil
}

// open begins or resumes the conversation, under the lane's agent and the user's model.
func (s *session) open(ctx context.Context, user user, id string) error {
	if err := s.server.AwaitReady(ctx); err != nil {
		return err
	}
	options, err := s.Open(ctx, s.dir, id)
	switch {
	case err != nil && id != "":
		return errForgotten
	case err != nil:
		return s.explainRefusal(ctx, err)
	}
	if options.Current("mode") != s.lane {
		options, err = s.Choose(ctx, "mode", s.lane)
		if err != nil || options.Current("mode") != s.lane {
			return program.Unlocked("it did not take the restricted agent")
		}
	}
	s.account, err = s.chooseModel(ctx, user)
	if err != nil {
		return err
	}
	options, err = s.Choose(ctx, "model", s.account.Model)
	switch {
	case err != nil && s.server.Lost():
		return s.server.Explain(err)
	case err != nil:
		return program.UnknownModel(acp.Detail(err) + "; `opencode models` lists them")
	case !strings.HasPrefix(options.Current("model"), s.account.Model): // a variant may follow the name
		return program.UnknownModel("it kept " + options.Current("model") + " in place of " + s.account.Model)
	}
	earlier, _ := get[struct{ Cost float64 }](ctx, s, s.path())
	s.Feed.StartCost(earlier.Cost, false)
	s.followSteps(earlier.Cost)
	return s.checkRelay(ctx)
}

// checkRelay is needed because opencode goes on in silence without a server that fails.
func (s *session) checkRelay(ctx context.Context) error {
	servers, _ := get[map[string]struct{ Status, Error string }](ctx, s, "/mcp")
	if own, listed := servers[agent.HostServer]; listed && own.Status == "failed" {
		return program.Crashed("it cannot reach its tools: " + own.Error)
	}
	return nil
}
