package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// The states of a diagnosis. Only an error keeps planning from working as it is set up.
const (
	healthy = "ok"
	absent  = "absent"
	ailing  = "warning"
	broken  = "error"
)

// diagnosis is the state of one thing that the program uses.
type diagnosis struct {
	Status  string `json:"status"`
	Path    string `json:"path"`
	Version string `json:"version,omitempty"`
	Problem string `json:"problem,omitempty"`
}

type agentDiagnosis struct {
	Name string `json:"name"`
	diagnosis
	LoggedIn   bool           `json:"logged_in"`
	Login      string         `json:"login,omitempty"`
	Model      string         `json:"model,omitempty"`
	Protection string         `json:"protection"`
	Notes      []string       `json:"notes,omitempty"`
	Live       *liveDiagnosis `json:"live,omitempty"`
}

// liveDiagnosis is what came of one real request. The agent's problem says why it failed.
type liveDiagnosis struct {
	OK         bool    `json:"ok"`
	Started    bool    `json:"started"`
	Answered   bool    `json:"answered"`
	CalledTool bool    `json:"called_tool"`
	CostUSD    float64 `json:"cost_usd"`
	Tokens     int64   `json:"tokens"`
}

func (d liveDiagnosis) String() string {
	switch {
	case d.CalledTool && d.Tokens == 0:
		return "the model called our tool, but no use was reported, so no budget can hold"
	case d.CalledTool:
		return "the model answered and called our tool, with " + state.Usage{Tokens: d.Tokens}.String()
	case d.Answered:
		return "the model answered, but did not call our tool as it was asked to"
	case d.Started:
		return "the agent started, but its model did not answer"
	}
	return "the agent did not start"
}

type checkup struct {
	OK      bool             `json:"ok"`
	Version string           `json:"version"`
	Agent   string           `json:"agent"` // the one that planning would use
	Agents  []agentDiagnosis `json:"agents"`
	Git     diagnosis        `json:"git"`
	Config  diagnosis        `json:"config"`
	State   diagnosis        `json:"state"`
	Sandbox sandboxDiagnosis `json:"sandbox"`
}

type doctorCommand struct{ *app }

func newDoctorCommand(a *app) *cobra.Command {
	c := &doctorCommand{app: a}
	var asJSON, live bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Examine the agents, git, the sandbox and your settings",
		Long: `Report each agent's version, model, login and protection, then git, the sandbox,
the config file and the state folder. Each agent is started under its restrictions,
and your key helper is run. Without --live nothing is sent to a model, so a key is
found and not tried. The exit code is 1 if planning would not work as it is set up;
having no agent is not an error.`,
		Example: `  ultraplan doctor
  ultraplan doctor --live
  ultraplan doctor --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Annotations:       map[string]string{toleratesBadConfig: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := c.examine(cmd.Context(), live)
			err := cmd.Context().Err()
			if err == nil && asJSON {
				err = c.printJSON(report)
			} else if err == nil {
				c.printCheckup(report)
			}
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&live, "live", false, "make one small real request through each agent")
	cmd.Flags().StringArray("pass-env", nil, "environment `VAR` to pass to the agents (repeatable)")
	return cmd
}

func (c *doctorCommand) examine(ctx context.Context, live bool) checkup {
	report := checkup{Version: version(), Agent: "none", Agents: make([]agentDiagnosis, len(c.agents))}
	report.Git = examineGit(ctx)
	report.Config = c.examineConfig()
	report.State = examineState()
	chosen, err := c.withAgents()
	if err != nil {
		report.Config.fail(broken, err)
	} else if chosen.Agent != nil {
		report.Agent = chosen.Agent.Name()
	}
	var probes sync.WaitGroup
	for i, each := range c.agents {
		if each.Installed() && c.terminal() {
			c.progress("Starting %s…", each.Name())
		}
		probes.Go(func() { report.Agents[i] = examineAgent(ctx, each, chosen, live) })
	}
	report.Sandbox = c.examineSandbox(ctx)
	probes.Wait()
	report.OK = report.Config.Status != broken && report.State.Status != broken && report.Sandbox.Status != broken
	for _, each := range report.Agents {
		report.OK = report.OK && each.Status != broken
	}
	return report
}

func (d *diagnosis) fail(status string, err error) {
	if err != nil {
		d.Status, d.Problem = status, err.Error()
	}
}

// examineAgent probes an agent as planning in this folder would start it. Only if
// it has a role are its faults errors, and is it given that role's model.
func examineAgent(ctx context.Context, subject agent.Agent, chosen workspace.Options, live bool) agentDiagnosis {
	faulty, own := ailing, workspace.Options{Agent: subject, Settings: workspace.Settings{PassEnv: chosen.PassEnv}}
	if i := slices.IndexFunc(state.Roles, func(role state.Role) bool { return chosen.AgentOf(role) == subject }); i >= 0 {
		faulty = broken
		own.Models.Lead = *chosen.Models.Of(state.Roles[i])
	}
	options, settingsErr := placedHere(own)
	var settings []workspace.ProjectSetting
	if settingsErr == nil {
		settings, _ = options.ProjectSettings() // the probe meets the same fault
		options, _ = options.WithAccepted()
	}
	health := subject.Probe(ctx, options.Spec(own.Models.Lead))
	account := health.Account
	d := agentDiagnosis{
		Name: subject.Name(), diagnosis: diagnosis{
			Status: healthy, Path: health.Path, Version: health.Version,
			Problem: health.Problem,
		},
		Model: account.Model, Login: account.Login, Protection: health.Protection,
		LoggedIn: account.Login != "" && !strings.HasPrefix(account.Login, agent.NoLogin),
	}
	d.Notes = slices.DeleteFunc([]string{account.Warning, health.Untested}, func(note string) bool { return note == "" })
	for _, setting := range settings {
		if setting.Answer == workspace.Unanswered {
			d.Notes = append(d.Notes, short(setting.File)+" names another account or model, which planning will ask about")
		}
	}
	switch {
	case health.Path == "":
		d.Status, d.Notes = absent, nil
	case health.Problem != "":
		d.Status = faulty
	case settingsErr != nil:
		d.fail(faulty, settingsErr)
	case len(d.Notes) > 0:
		d.Status = ailing
	}
	if live && d.Status != absent && d.Problem == "" {
		trial := conversation.Try(ctx, subject, options.Spec(own.Models.Lead))
		d.fail(faulty, trial.Err)
		d.Notes = append(d.Notes, trial.Notices...)
		d.Live = &liveDiagnosis{
			OK: trial.Err == nil, Started: trial.Started, Answered: trial.Answered, CalledTool: trial.Called,
			CostUSD: dollars(trial.Used.USD), Tokens: trial.Used.AllTokens(),
		}
	}
	return d
}

func examineGit(ctx context.Context) diagnosis {
	d := diagnosis{Status: healthy, Path: environ.Env(os.Environ()).LookPath("git")}
	if d.Path == "" {
		return diagnosis{Status: absent, Problem: "git is not on PATH, so plans get no status or history; install it"}
	}
	banner, err := process.Output(ctx, process.Command{Argv: []string{d.Path, "--version"}, Env: os.Environ()})
	d.Version = strings.TrimPrefix(banner, "git version ")
	d.fail(ailing, err)
	if r, err := here(); err == nil && r.IsGit() {
		_, err = r.Context(ctx)
		d.fail(ailing, err)
	}
	return d
}

func (c *doctorCommand) examineConfig() diagnosis {
	d := diagnosis{Status: healthy, Path: configPath()}
	if _, err := os.Stat(d.Path); err != nil {
		d.Status = absent
	}
	_, err := loadSettings(c.flagSet)
	d.fail(broken, err)
	return d
}

// examineState writes a file, since only that shows that an approval could be recorded.
func examineState() diagnosis {
	d := diagnosis{Status: healthy}
	folder, err := disk.UserState()
	if err == nil {
		d.Path = folder.Path("")
		probe := fmt.Sprint("doctor-", os.Getpid())
		if err = folder.Write(probe, nil); err == nil {
			err = folder.Remove(probe)
		}
	}
	d.fail(broken, err)
	return d
}

func (c *doctorCommand) printCheckup(report checkup) {
	for _, each := range report.Agents {
		details := slices.Clone(each.Notes)
		if each.Login != "" {
			details = append(details, "model: "+each.Model, "login: "+each.Login)
		}
		if each.Path != "" {
			details = append(details, "protection: "+each.Protection)
		}
		if each.Live != nil {
			details = append(details, "live: "+each.Live.String())
		}
		c.printDiagnosis(each.Name, each.diagnosis, details...)
	}
	c.printDiagnosis("git", report.Git)
	c.printSandbox(report.Sandbox)
	if report.Config.Status == absent {
		report.Config.Problem = "there is no such file, so the defaults apply"
	}
	c.printDiagnosis("config", report.Config)
	c.printDiagnosis("state", report.State)
	switch {
	case !report.OK:
		c.printf("\nNot ready: mend what is marked as an error.\n")
	case report.Agent == "none":
		c.printf("\nReady to plan without a model: a task gives an outline to finish yourself.\n")
	default:
		c.printf("\nReady to plan with %s.\n", report.Agent)
	}
}

func (c *doctorCommand) printDiagnosis(name string, d diagnosis, details ...string) {
	if d.Problem != "" {
		details = append([]string{d.Problem}, details...)
	}
	if headline := strings.TrimSpace(d.Version + " " + d.Path); headline != "" {
		details = append([]string{headline}, details...)
	}
	for _, line := range details {
		c.printf("%-9s %-8s %s\n", name, d.Status, text.Line(line))
		name, d.Status = "", ""
	}
}

type sandboxDiagnosis struct {
	diagnosis
	Cure   string   `json:"cure,omitempty"`
	Limits []string `json:"limits,omitempty"`
}

// examineSandbox starts one. That it cannot is an error only where the setting asks for it.
func (c *doctorCommand) examineSandbox(ctx context.Context) sandboxDiagnosis {
	d := sandboxDiagnosis{diagnosis: diagnosis{Status: healthy}}
	options := workspace.Options{Settings: c.settings}
	// The machine is examined and not the folder, which may be the home.
	empty, err := os.MkdirTemp("", "up-")
	if err == nil {
		defer os.Remove(empty)
		options.Repo, err = repo.At(empty)
	}
	var can sandbox.Abilities
	if err == nil {
		can, err = options.ProbeSandbox(ctx)
	}
	if err != nil {
		d.fail(ailing, err)
		if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
			d.Problem, d.Cure = unavailable.Cause+", so commands are asked about", unavailable.Cure
			if unavailable.Missing {
				d.Status = absent
			}
		}
		if options.Sandbox != nil && *options.Sandbox {
			d.Status = broken
		}
		return d
	}
	d.Path, d.Version = can.Path, can.Version
	if !can.Overlays {
		d.Limits = append(d.Limits, "no overlays, which take bubblewrap 0.11: each repository gets build caches of its own, which start empty")
	}
	if can.SharesLoopback {
		d.Limits = append(d.Limits, "commands reach every port on this machine's loopback, a database too")
	}
	if !can.ClosesSockets {
		d.Limits = append(d.Limits, "this kernel's Landlock cannot close a Unix socket outside the hidden folders")
	}
	for _, path := range options.SandboxRead {
		if _, err := os.Stat(path); err != nil {
			d.Limits = append(d.Limits, "sandbox_read names "+path+", which does not exist")
		}
	}
	return d
}

func (c *doctorCommand) printSandbox(d sandboxDiagnosis) {
	details := d.Limits
	if d.Cure != "" {
		details = append(details, "to mend it, "+d.Cure)
	}
	c.printDiagnosis("sandbox", d.diagnosis, details...)
}
