package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"ultraplan/agent/sandbox"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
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
