package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"ultraplan/agent/execute"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/notify"
)

// override is a setting that a variable or a flag can give, either of which may be "".
// The error of set says what to give instead.
type override struct {
	variable, flag string
	set            func(value string) error
}

func overridesOf(s *workspace.Settings) []override {
	return []override{
		{"ULTRAPLAN_AGENT", "", setText(&s.AgentName)},
		{"", "agent", setWith(s, nameAgent)},
		{"", "reviewer", setText(&s.RoleAgents.Reviewer)},
		{"ULTRAPLAN_MODEL", "model", setWith(s, nameModel)},
		{"ULTRAPLAN_BUDGET", "budget", setNumber(&s.Budget, budgetAdvice)},
		{"ULTRAPLAN_TOKEN_LIMIT", "token-limit", setNumber(&s.TokenLimit, tokensAdvice)},
		{"ULTRA_PLAN_TIMEOUT", "", setNumber(&s.Timeout, timeoutAdvice)},
		{"ULTRAPLAN_TIMEOUT", "timeout", setNumber(&s.Timeout, timeoutAdvice)},
		{"ULTRAPLAN_WAIT_FOR_LIMITS", "wait-for-limits", setSwitch(&s.WaitForLimits)},
		{"ULTRAPLAN_SANDBOX", "", setSwitch(&s.Sandbox)},
		{"ULTRAPLAN_SANDBOX_LAUNCHER", "", setText(&s.SandboxLauncher)},
		{"", "setup", setText(&s.SetUp.Command)},
		{"ULTRAPLAN_LEAVE_RUNNING", "", setSwitch(&s.LeaveRunning)},
		{"ULTRAPLAN_NOTIFY", "", setText(&s.Notify)},
		{"ULTRAPLAN_THEME", "", setText(&s.Theme)},
	}
}

const (
	budgetAdvice  = "give US dollars as a number, such as 2.50, or 0 for no limit"
	tokensAdvice  = "give a whole number, such as 500000, or 0 for no limit"
	timeoutAdvice = "give whole seconds, or 0 for no limit"
)

// loadSettings reads the config file. A variable beats that, and a flag of the running command beats both.
func loadSettings(flags *pflag.FlagSet) (workspace.Settings, error) {
	s, err := readConfig(configPath())
	if err != nil {
		return s, err
	}
	for _, o := range overridesOf(&s) {
		source, value := o.variable, os.Getenv(o.variable)
		if flags.Changed(o.flag) {
			source, value = "--"+o.flag, flags.Lookup(o.flag).Value.String()
			s.Flagged = true
		}
		if strings.TrimSpace(value) == "" {
			continue
		}
		if err := o.set(value); err != nil {
			return s, fmt.Errorf("%s is %q; %w", source, value, err)
		}
	}
	if err := takeOwnFlags(&s, flags); err != nil {
		return s, err
	}
	return s, checkSettings(s)
}

// takeOwnFlags takes those that do more than replace a value. One that the command lacks counts as not given.
func takeOwnFlags(s *workspace.Settings, flags *pflag.FlagSet) error {
	passed, _ := flags.GetStringArray("pass-env")
	lists := strings.Join(append(passed, s.PassEnv...), ",")
	s.PassEnv = strings.FieldsFunc(lists, func(r rune) bool { return r == ',' || r == ' ' })
	model, _ := flags.GetString("model")
	s.ModelNamed = model != ""
	s.VerifyOutside, _ = flags.GetBool("verify-outside")
	on, _ := flags.GetBool("sandbox")
	off, _ := flags.GetBool("no-sandbox")
	if on && off {
		return errors.New("--sandbox and --no-sandbox contradict each other; give one")
	}
	s.Flagged = s.Flagged || flags.Changed("pass-env") || flags.Changed("reach") || on != off
	if on || off {
		s.Sandbox, s.SandboxNamed = &on, true
	}
	return takeOpenings(s, flags)
}

// takeOpenings adds --reach to sandbox_network, and gives each opening its one spelling.
func takeOpenings(s *workspace.Settings, flags *pflag.FlagSet) error {
	if !slices.Contains([]string{"", sandbox.Bubblewrap, sandbox.Runtime}, s.SandboxLauncher) {
		return fmt.Errorf("the sandbox's launcher is %q; use %s or %s", s.SandboxLauncher, sandbox.Bubblewrap, sandbox.Runtime)
	}
	configured := len(s.SandboxNetwork)
	named, _ := flags.GetStringArray("reach")
	s.SandboxNetwork = append(s.SandboxNetwork, named...)
	for i, written := range s.SandboxNetwork {
		address, err := sandbox.ParseAddress(written)
		isFile := strings.HasPrefix(written, ".") && filepath.IsLocal(written)
		switch {
		case err == nil:
			s.SandboxNetwork[i] = address.Usual().String()
		case i < configured:
			return fmt.Errorf("in sandbox_network of %s, %w", configPath(), err)
		case isFile:
			s.SandboxNetwork[i] = "./" + filepath.ToSlash(filepath.Clean(written))
		default:
			return fmt.Errorf("after --reach, %w; a file of the project is ./PATH", err)
		}
	}
	return nil
}

// nameAgent gives one agent every role but the reviewer's.
func nameAgent(s *workspace.Settings, name string) {
	s.AgentName, s.RoleAgents = name, workspace.Models{Reviewer: s.RoleAgents.Reviewer}
}

func nameModel(s *workspace.Settings, model string) {
	for _, role := range state.Roles {
		*s.Models.Of(role) = model
	}
}

func setWith(s *workspace.Settings, set func(*workspace.Settings, string)) func(string) error {
	return func(value string) error {
		set(s, value)
		return nil
	}
}

func setText(into *string) func(string) error {
	return func(value string) error {
		*into = value
		return nil
	}
}

func setNumber[N int32 | int64 | float64](into *N, advice string) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		*into = N(number)
		if err != nil || float64(*into) != number || !isBound(number) {
			return errors.New(advice)
		}
		return nil
	}
}

// isBound reports whether a number is a limit, or 0 for none.
func isBound(number float64) bool { return number >= 0 && !math.IsInf(number, 0) }

func setSwitch(into **bool) func(string) error {
	return func(value string) error {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "1", "true", "on", "yes":
			*into = new(true)
		case "0", "false", "off", "no":
			*into = new(false)
		default:
			return errors.New("set it to true or false")
		}
		return nil
	}
}

func checkSettings(s workspace.Settings) error {
	for _, variable := range s.PassEnv {
		if name, _, hasValue := strings.Cut(variable, "="); hasValue {
			return fmt.Errorf("pass_env or --pass-env takes a variable's name, not its value; set %s in your shell, and pass just that name", name)
		}
	}
	switch {
	// A bad bound from a variable or a flag has been refused, so these come from the file.
	case !isBound(s.Budget):
		return fmt.Errorf("budget is %v in %s; %s", s.Budget, configPath(), budgetAdvice)
	case s.TokenLimit < 0:
		return fmt.Errorf("token_limit is %d in %s; %s", s.TokenLimit, configPath(), tokensAdvice)
	case s.Timeout < 0:
		return fmt.Errorf("timeout is %d in %s; %s", s.Timeout, configPath(), timeoutAdvice)
	case !slices.Contains([]string{"", "auto", "dark", "light"}, s.Theme):
		return fmt.Errorf("there is no theme %q; set auto, dark or light in %s or ULTRAPLAN_THEME", s.Theme, configPath())
	case s.NotifyTerminal != "" && !slices.Contains(notify.Styles, s.NotifyTerminal):
		return fmt.Errorf("notify_terminal is %q in %s; use one of %s", s.NotifyTerminal, configPath(), strings.Join(notify.Styles, ", "))
	}
	return nil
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
