package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent/conversation"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// config is the user's settings. None ever comes from a repository.
type config struct {
	Agent  string           `toml:"agent"`
	Model  string           `toml:"model"`
	Models workspace.Models `toml:"models"`
	// Agents has AGENT or AGENT:MODEL for each role that another agent is to have.
	Agents     workspace.Models `toml:"agents"`
	Budget     float64          `toml:"budget"`
	TokenLimit int64            `toml:"token_limit"`
	PassEnv    []string         `toml:"pass_env"`
	Theme      string           `toml:"theme"`
	awayConfig
}

// models gives every role the override, else its own model, else the general one.
func (c config) models(override string) workspace.Models {
	m := c.Models
	for _, role := range state.Roles {
		*m.Of(role) = cmp.Or(override, *m.Of(role), c.Model)
	}
	return m
}

func (c config) budget() conversation.Budget {
	return conversation.Budget{USD: c.Budget, Tokens: c.TokenLimit}
}

// joinModels moves a role's own model to the agent that the role is given, for which it is meant.
func (c *config) joinModels() {
	for _, role := range state.Roles {
		named, model := c.Agents.Of(role), c.Models.Of(role)
		if *named != "" && *model != "" && !strings.Contains(*named, ":") {
			*named += ":" + *model
			*model = ""
		}
	}
}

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

// loadConfig reads the config file, and lets the ULTRAPLAN_ variables override it.
func loadConfig() (config, error) {
	c, err := readConfig(configPath())
	if err != nil {
		return config{}, err
	}
	c.Agent = cmp.Or(os.Getenv("ULTRAPLAN_AGENT"), c.Agent)
	c.Theme = cmp.Or(os.Getenv("ULTRAPLAN_THEME"), c.Theme)
	c.joinModels()
	c.Models = c.models(os.Getenv("ULTRAPLAN_MODEL"))
	if budget := os.Getenv("ULTRAPLAN_BUDGET"); budget != "" {
		c.Budget, err = strconv.ParseFloat(budget, 64)
		if err != nil {
			return config{}, fmt.Errorf("ULTRAPLAN_BUDGET is %q; give US dollars as a number, such as 2.50", budget)
		}
	}
	if limit := os.Getenv("ULTRAPLAN_TOKEN_LIMIT"); limit != "" {
		c.TokenLimit, err = strconv.ParseInt(limit, 0, 64)
		if err != nil {
			return config{}, fmt.Errorf("ULTRAPLAN_TOKEN_LIMIT is %q; give a whole number, such as 500000", limit)
		}
	}
	if c.Theme == "auto" {
		c.Theme = ""
	}
	if !slices.Contains([]string{"", "dark", "light"}, c.Theme) {
		return config{}, fmt.Errorf("there is no theme %q; set auto, dark or light in %s or ULTRAPLAN_THEME", c.Theme, configPath())
	}
	if err := c.complete(); err != nil {
		return config{}, err
	}
	return c, checkBudget(c.budget())
}

func readConfig(path string) (c config, err error) {
	file, err := text.ReadFile(path, 1<<20)
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("ULTRAPLAN_CONFIG") == "" {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("the config file: %w", err)
	}
	err = toml.NewDecoder(strings.NewReader(file.Text)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return c, fmt.Errorf("%s:%d: there is no setting %q; use agent, model, budget, token_limit, pass_env, theme, "+
			"sandbox, sandbox_read, wait_for_limits, notify, notify_terminal, leave_running, worktrees, "+
			"or under [models] and [agents] lead, explorer, designer, reviewer, discovery, executor",
			path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if line, cause := text.TOMLFault(file.Text, err); line > 0 {
		return c, fmt.Errorf(`%s:%d: %s; write settings as agent = "claude", budget = 2.50 or pass_env = ["CC"]`, path, line, cause)
	}
	return c, err
}
