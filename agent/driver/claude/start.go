package claude

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"ultraplan/agent"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/sys/text"
)

const (
	// greeting is how long the CLI may take to say its first word. It needs under a second.
	greeting = 30 * time.Second
	// hookSeconds is the longest wait that the CLI's timers can hold: 24 days.
	hookSeconds = (1<<31 - 1) / 1000
)

// Start implements agent.Agent.
func (a *Agent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	return a.Open(ctx, spec, a.start)
}

func (a *Agent) start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	id := spec.Resume
	if uuid.Validate(id) != nil {
		id = uuid.NewString()
	}
	box, err := toolbox.OpenSearch(spec, a.Env)
	if err != nil {
		return nil, err
	}
	if spec.Mode == agent.Execute {
		box.AddBash()
	}
	l, err := a.prepare(spec, box)
	if err != nil {
		box.Close()
		return nil, err
	}
	l.add("-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
		"--include-partial-messages", "--replay-user-messages", "--permission-prompt-tool=stdio")
	if id == spec.Resume {
		l.add("--resume=" + id)
	} else {
		l.add("--session-id=" + id)
	}
	l.setenv(fmt.Sprint("CLAUDE_CODE_MAX_RETRIES=", fault.MaxRetries))
	proc, err := process.Start(l.Command)
	if err != nil {
		box.Close()
		os.RemoveAll(l.Scratch)
		return nil, program.Crashed(err.Error())
	}
	s := &session{
		Session: a.NewSession(ctx, spec, box), id: id, home: a.Env.Home(), proc: proc, user: l.user, noticed: &a.noticed,
		link:       &link{input: process.LineWriter{To: proc.Stdin}},
		unexpected: map[string]bool{}, pieces: map[string][]string{},
		requests: map[string]context.CancelFunc{}, calls: map[string]agent.Call{}, verdicts: map[string]agent.Verdict{},
	}
	box.Instructions = l.instructions
	go s.run(a.Enrol(s))
	err = a.Handshake(s.Feed.Life(), s, s.initialize, s.checkSettings, s.awaitServers, s.noteEarlierCost)
	switch failure, worded := errors.AsType[*agent.Failure](err); {
	case err == nil:
		return s, nil
	case worded && failure.Cause == agent.Crashed && s.Resumed():
		return nil, scaffold.ErrForgotten // a conversation that is unknown or damaged makes the CLI exit
	case worded, errors.Is(err, context.Canceled):
		return nil, err
	}
	return nil, program.TooOld(err.Error())
}

// initialize registers the hooks and the host tools.
func (s *session) initialize(ctx context.Context) error {
	hello := order{Subtype: "initialize", Hooks: map[string][]hookMatcher{
		hookEvent: {{Callbacks: []string{hookEvent}, Seconds: hookSeconds}},
		readEvent: {
			{Tool: "Read", Callbacks: pieceCallbacks, Seconds: hookSeconds},
			{Callbacks: []string{resultCallback}, Seconds: hookSeconds},
		},
		batchEvent: {{Callbacks: []string{batchEvent}, Seconds: hookSeconds}},
	}}
	if len(s.Box.Served()) > 0 {
		hello.Servers = []string{agent.HostServer}
	}
	if len(s.Spec.Grant.Servers) == 0 {
		defer time.AfterFunc(greeting, func() { s.Feed.Close(program.Silent(greeting)) }).Stop()
	}
	answer, err := ask[struct {
		Account login
		Models  []offeredModel
	}](ctx, s.link, hello)
	s.login, s.models = answer.Account, answer.Models
	return err
}

// checkSettings is needed because the CLI drops a settings file whole, and in
// silence, for one value that it dislikes.
func (s *session) checkSettings(ctx context.Context) error {
	loaded, err := ask[struct {
		Effective settings
		Sources   []struct{ Settings settings }
		Applied   struct{ Model string }
		Errors    []struct{ Path, Message string }
	}](ctx, s.link, order{Subtype: "get_settings"})
	if err != nil {
		return err
	}
	s.Identity = s.account(loaded.Applied.Model)
	// An organisation's settings may override these, so they are looked for in their source.
	if !slices.ContainsFunc(loaded.Sources, func(source struct{ Settings settings }) bool {
		return source.Settings.DisableAllHooks && source.Settings.DisableBundledSkills
	}) {
		detail := "it did not load its settings"
		for _, fault := range loaded.Errors {
			detail += ", " + fault.Path + ": " + fault.Message
		}
		return program.Unlocked(detail)
	}
	for _, skill := range s.Spec.Grant.Skills {
		if !loaded.Effective.DisableAllHooks && hasHooks(skill) {
			return program.Unlocked("your organisation keeps hooks on, and the skill " + skill.Name + " has some")
		}
	}
	// Only planning leans on the CLI's rules; in execution the judge holds them.
	for _, rule := range secretRules() {
		if s.Spec.Mode == agent.Plan && !slices.Contains(loaded.Effective.Permissions.Deny, rule) {
			return program.Unlocked("it dropped the deny rule " + rule)
		}
	}
	return nil
}

func hasHooks(skill agent.Skill) bool {
	file, err := text.ReadFile(filepath.Join(skill.Dir, "SKILL.md"), text.MaxPlan)
	header, _, _ := strings.Cut(file.Text, "\n---")
	return err != nil || strings.Contains(header, "hooks")
}

// awaitServers waits until each of the bundle's MCP servers is connected.
func (s *session) awaitServers(ctx context.Context) error {
	type status struct{ Name, Status, Error string }
	for waiting := s.Spec.Grant.Servers; len(waiting) > 0; {
		all, err := ask[struct{ MCPServers []status }](ctx, s.link, order{Subtype: "mcp_status"})
		if err != nil {
			return err
		}
		name := waiting[0].Name
		switch i := slices.IndexFunc(all.MCPServers, func(server status) bool { return server.Name == name }); {
		case i < 0:
			return fault.Server(name, program.Name+" did not accept it")
		case all.MCPServers[i].Status == "connected":
			waiting = waiting[1:]
		case all.MCPServers[i].Status == "pending":
			time.Sleep(50 * time.Millisecond)
		default:
			return fault.Server(name, all.MCPServers[i].Status+" "+all.MCPServers[i].Error)
		}
	}
	return nil
}
