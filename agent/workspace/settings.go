package workspace

import (
	"fmt"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/execute"
)

// Settings are all that the user's config file, variables and flags say. Every command and
// front has this one value, and a detached process is handed it whole. None comes from a repository.
type Settings struct {
	AgentName string `toml:"agent"` // "" for the first that is installed
	Model     string `toml:"model"` // of the roles that Models leaves out
	Models    Models `toml:"models"`
	// RoleAgents has AGENT or AGENT:MODEL for each role that another agent is to have.
	RoleAgents Models   `toml:"agents"`
	PassEnv    []string `toml:"pass_env"`

	// For each bound, 0 is none.
	Budget     float64 `toml:"budget"` // in US dollars
	TokenLimit int64   `toml:"token_limit"`
	Timeout    int32   `toml:"timeout"` // in seconds, on an execution's agent, a verification command or a search
	// WaitForLimits, if nil, waits out a usage limit only where somebody can stop the wait.
	WaitForLimits *bool `toml:"wait_for_limits"`

	// Sandbox, unless nil, chooses it for a bundle in which the user has not. True also beats a choice of none.
	Sandbox     *bool    `toml:"sandbox"`
	SandboxRead []string `toml:"sandbox_read"`
	// SandboxNetwork has the hosts and ports that it may always reach. --reach adds to them, files too.
	SandboxNetwork  []string `toml:"sandbox_network"`
	SandboxLauncher string   `toml:"sandbox_launcher"` // "" for the system's own

	Worktrees      string `toml:"worktrees"` // the folder for new ones, or "" for one beside the repository
	LeaveRunning   *bool  `toml:"leave_running"`
	Notify         string `toml:"notify"`
	NotifyTerminal string `toml:"notify_terminal"`
	Theme          string `toml:"theme"`

	// Only flags set the rest.
	Flagged       bool   `toml:"-"` // a flag gave one of those above
	ModelNamed    bool   `toml:"-"` // Models beat those that were chosen in mid-plan
	SandboxNamed  bool   `toml:"-"` // Sandbox beats the bundle's own choice
	VerifyOutside bool   `toml:"-"`
	Prove         bool   `toml:"-"`
	BoundLane     string `toml:"-"` // the one lane whose cost counts, or "" for the whole plan

	SetUp execute.SetUp `toml:"-"`
}

func (s Settings) budget() conversation.Budget {
	return conversation.Budget{USD: s.Budget, Tokens: s.TokenLimit, Lane: s.BoundLane}
}

// TimeLimit is Timeout as a duration.
func (s Settings) TimeLimit() time.Duration { return time.Duration(s.Timeout) * time.Second }

// Bounds are the settings that limit or confine a run, each as its flag, or "" if it is not set.
type Bounds [7]string

func (s Settings) bounds() Bounds {
	flag := func(name string, value any) string {
		if spelled := fmt.Sprint(value); spelled != "" && spelled != "0" {
			return name + " " + spelled
		}
		return ""
	}
	sandbox := ""
	if s.Sandbox != nil {
		sandbox = map[bool]string{true: "--sandbox", false: "--no-sandbox"}[*s.Sandbox]
	}
	return Bounds{
		flag("--budget", s.Budget), flag("--token-limit", s.TokenLimit), flag("--timeout", s.Timeout), sandbox,
		flag("--pass-env", strings.Join(s.PassEnv, ",")), flag("--agent", s.AgentName), flag("--model", s.Models.Executor),
	}
}

// UnheededBy lists, as flags, the settings that another process's run lacks. Where that run has
// a value of its own, only a flag contradicts it.
func (s Settings) UnheededBy(theirs Bounds) (flags []string) {
	for i, mine := range s.bounds() {
		contradicts := s.Flagged || theirs[i] == ""
		if mine != "" && mine != theirs[i] && contradicts {
			flags = append(flags, mine)
		}
	}
	return flags
}
