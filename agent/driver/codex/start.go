package codex

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/host"
	"ultraplan/agent/instruct"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
)

//go:embed prompt.md
var preamble string

// Start implements agent.Agent.
func (a *Agent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	return a.Open(ctx, spec, a.start)
}

func (a *Agent) start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	if !a.Installed() {
		return nil, program.Missing()
	}
	u, err := a.loadUser(spec.Access)
	if err != nil {
		return nil, err
	}
	s, err := a.launch(ctx, spec, u)
	if err != nil {
		return nil, err
	}
	go s.run(a.Enrol(s))
	logIn := func(ctx context.Context) error { return s.logIn(ctx, a.key(u)) }
	err = a.Handshake(s.Feed.Life(), s, s.greet, logIn, s.open)
	if refused, ok := errors.AsType[*rpcError](err); ok {
		return nil, explainRPCError(refused, u)
	}
	return s, err
}

// launch starts the tools and the process of a session.
func (a *Agent) launch(ctx context.Context, spec agent.Spec, u user) (*session, error) {
	starting, cancel := context.WithTimeout(ctx, feed.Startup)
	defer cancel()
	box, err := toolbox.Open(starting, spec, a.Env)
	if err != nil {
		return nil, err
	}
	conversation := a.find(spec.Resume, offer(box))
	command, err := a.prepare(spec, u, conversation)
	if err != nil {
		box.Close()
		return nil, err
	}
	proc, err := a.startServer(starting, command, len(box.Served()) > 0)
	if err != nil {
		box.Close()
		os.RemoveAll(command.Scratch)
		return nil, program.Crashed(err.Error())
	}
	return &session{
		Session: a.NewSession(ctx, spec, box), user: u, proc: proc, workDir: command.Dir, dir: conversation.dir, resumes: conversation.thread,
		link: &link{input: process.LineWriter{To: proc.Stdin}},
	}, nil
}

func (a *Agent) startServer(ctx context.Context, command process.Command, hasTools bool) (*process.Process, error) {
	if hasTools { // a session without any only tells of its account
		arguments, err := a.catalogs.arguments(ctx, command)
		if err != nil {
			return nil, err
		}
		command.Argv = append(command.Argv, arguments...)
	}
	return process.Start(command)
}

// offer describes the served tools to Codex.
func offer(box *toolbox.Box) []toolSpec {
	namespace := toolSpec{Type: "namespace", Name: agent.HostServer, Description: "The tools of this task."}
	for _, tool := range box.Served() {
		namespace.Tools = append(namespace.Tools,
			toolSpec{Type: "function", Name: offeredName(tool), Description: tool.Description, Schema: host.SingleTyped(tool.Schema)})
	}
	if len(namespace.Tools) == 0 {
		return nil
	}
	return []toolSpec{namespace}
}

// offeredName avoids the prefix that Codex keeps for its own MCP servers.
func offeredName(tool agent.Tool) string {
	if rest, ofServer := strings.CutPrefix(tool.Name, "mcp__"); ofServer {
		return "server__" + rest
	}
	return tool.Name
}

func (s *session) greet(ctx context.Context) error {
	var greeting hello
	greeting.Client.Name, greeting.Client.Version = "ultraplan", "1"
	greeting.Capabilities.Experimental = true
	_, err := ask[struct{}](ctx, s.link, "initialize", greeting)
	s.link.write(envelope{Method: "initialized"})
	return err
}

// logIn finds out the login, since Codex would send a turn without one.
func (s *session) logIn(ctx context.Context, key string) error {
	if key != "" {
		if _, err := ask[struct{}](ctx, s.link, "account/login/start", keyLogin{Type: "apiKey", Key: key}); err != nil {
			return err
		}
	}
	answer, err := ask[struct {
		Account            struct{ Type string }
		RequiresOpenaiAuth bool
	}](ctx, s.link, "account/read", struct{}{})
	chosen := s.user.Providers[s.user.Provider]
	login := answer.Account.Type
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil, login == "chatgpt": // only a subscription is looked up at the service, which may not answer
		login = "subscription"
	case login == "" && answer.RequiresOpenaiAuth:
		return loggedOut(s.user)
	case login == "apiKey", chosen.KeyName != "":
		login = "api key"
	case login == "":
		login = "its provider's login"
	}
	if address, err := url.Parse(cmp.Or(chosen.BaseURL, s.user.BaseURL)); err == nil && address.Host != "" {
		login += " at " + address.Host
	}
	s.Identity = agent.Account{Login: login}
	return nil
}

// open begins or resumes the thread, and makes sure of the lock.
func (s *session) open(ctx context.Context) error {
	off, err := s.foundElsewhere(ctx)
	if err != nil {
		return err
	}
	mask := s.Box.Mask()
	s.Box.Instructions = s.user.instructions(s.Spec, mask)
	// Unlike a developer's instructions, these can be replaced in a resume.
	here := fmt.Sprintf("\nThe system is %s on %s, and today is %s.\n", runtime.GOOS, runtime.GOARCH, time.Now().Format(time.DateOnly))
	instructions := instruct.Prompt(preamble+here, s.Spec) + s.Box.Instructions.Standing() + "\n\n" + mask.Text(s.user.Instructions)
	usual, _ := s.user.passedOn(s.Spec.Access)["model"].(string)
	params := threadParams{
		Dir: s.workDir, Model: cmp.Or(s.Spec.Model, usual), Provider: cmp.Or(s.user.Provider, "openai"),
		Instructions: instructions, Sandbox: "read-only", Approval: "never", Config: off,
	}
	method := "thread/start"
	if s.Resumed() {
		method = "thread/resume"
		params.Thread, params.ExcludeTurns = s.resumes, true
	} else {
		params.Tools, params.RawEvents = offer(s.Box), true
	}
	opened, err := ask[openedThread](ctx, s.link, method, params)
	switch {
	case err != nil && s.Resumed() && ctx.Err() == nil:
		return scaffold.ErrForgotten
	case err != nil:
		return err
	case opened.Sandbox.Type != "readOnly": // a company may forbid "never", and then each request for approval is refused
		return program.Unlocked("it did not take the read-only sandbox")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread, s.Identity.Model = opened.Thread.ID, opened.Model
	return nil
}

// foundElsewhere switches off the machine's MCP servers, and the skills that a $name in a message would load.
func (s *session) foundElsewhere(ctx context.Context) (threadConfig, error) {
	loaded, err := ask[struct {
		Config struct {
			Servers map[string]struct{} `json:"mcp_servers"`
		}
	}](ctx, s.link, "config/read", struct{}{})
	if err != nil {
		return threadConfig{}, err
	}
	off := threadConfig{Servers: map[string]switchedOff{}}
	for name := range loaded.Config.Servers {
		off.Servers[name] = switchedOff{}
	}
	listed, err := ask[struct {
		Data []struct{ Skills []struct{ Path string } }
	}](ctx, s.link, "skills/list", struct{}{})
	for _, folder := range listed.Data {
		for _, skill := range folder.Skills {
			off.Skills = append(off.Skills, switchedOff{Path: skill.Path})
		}
	}
	return off, err
}
