package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// configPath is where the config file is or would be, or "" if there is no home.
func configPath() string {
	if path := os.Getenv("ULTRAPLAN_CONFIG"); path != "" {
		return path
	}
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".config")
	}
	return filepath.Join(base, "ultraplan", "config.toml")
}

// readConfig gives the defaults, with what the config file says in their place.
func readConfig(path string) (workspace.Settings, error) {
	s := workspace.Settings{Timeout: int32(execute.DefaultTimeout.Seconds())}
	file, err := text.ReadFile(path, 1<<20)
	_, unlisted := os.Lstat(path) // a link that leads nowhere once held settings
	if errors.Is(unlisted, fs.ErrNotExist) && os.Getenv("ULTRAPLAN_CONFIG") == "" {
		return s, nil
	}
	if err != nil {
		return s, fmt.Errorf("the config file: %w; put it back, or name another in ULTRAPLAN_CONFIG", err)
	}
	err = toml.NewDecoder(strings.NewReader(file.Text)).DisallowUnknownFields().Decode(&s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return s, fmt.Errorf("%s:%d: there is no setting %q; use agent, model, budget, token_limit, timeout, pass_env, theme, "+
			"sandbox, sandbox_read, sandbox_network, sandbox_launcher, wait_for_limits, notify, notify_terminal, leave_running, worktrees, "+
			"or under [models] and [agents] lead, explorer, designer, reviewer, discovery, executor",
			path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if line, cause := text.TOMLFault(file.Text, err); line > 0 {
		return s, fmt.Errorf(`%s:%d: %s; write settings as agent = "claude", budget = 2.50 or pass_env = ["CC"]`, path, line, cause)
	}
	if err != nil {
		return s, err
	}
	spreadModels(&s)
	return s, expandPaths(&s)
}

// spreadModels moves a role's own model to the agent that the role is given, for which
// it is meant, and gives the general model to each role that then has none.
func spreadModels(s *workspace.Settings) {
	for _, role := range state.Roles {
		named, model := s.RoleAgents.Of(role), s.Models.Of(role)
		if *named != "" && *model != "" && !strings.Contains(*named, ":") {
			*named += ":" + *model
			*model = ""
		}
		*model = cmp.Or(*model, s.Model)
	}
}

// expandPaths makes the settings' paths absolute.
func expandPaths(s *workspace.Settings) error {
	const advice = "by its whole path, or below your home as ~/NAME"
	s.Worktrees = disk.FromHome(s.Worktrees, home())
	if s.Worktrees != "" && !filepath.IsAbs(s.Worktrees) {
		return fmt.Errorf("worktrees is %q in %s; name a folder %s", s.Worktrees, configPath(), advice)
	}
	for i, path := range s.SandboxRead {
		s.SandboxRead[i] = disk.FromHome(path, home())
		if !filepath.IsAbs(s.SandboxRead[i]) || filepath.Clean(s.SandboxRead[i]) == home() {
			return fmt.Errorf("sandbox_read has %q in %s; name a file or folder %s", path, configPath(), advice)
		}
	}
	return nil
}
