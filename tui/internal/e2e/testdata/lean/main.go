// Command lean is the program with one difference: in place of Claude Code it has an agent of
// its own, which asks the scripted model directly. It is for tests in which any agent would
// do, since starting a real one is half of what they cost.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/driver/claude"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/host"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/cli"
)

func main() {
	process.RunGuard()
	repo.RunGitStandIn()
	host.RunRelay()
	agents := driver.Own()
	agents[0] = leanAgent{claude.New(os.Environ())}
	os.Exit(cli.Main(os.Args, agents...))
}

// leanAgent has Claude Code's name and settings, and never starts it.
type leanAgent struct{ *claude.Agent }

var account = agent.Account{Model: "lean", Login: "api key"}

func (leanAgent) Identify(context.Context, agent.Spec) (agent.Account, error) { return account, nil }

func (a leanAgent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	box, err := toolbox.Open(ctx, spec, a.Env)
	if err != nil {
		return nil, err
	}
	s := &session{spec: spec, box: box, feed: feed.New(ctx, a.Program), file: spec.Resume}
	saved, err := os.ReadFile(spec.Resume)
	if err != nil || json.Unmarshal(saved, &s.history) != nil {
		s.file = filepath.Join(a.Env.Home(), "conversation-"+rand.Text())
	}
	return s, nil
}
