package workspace

import (
	"context"
	"fmt"

	"ultraplan/agent"
	"ultraplan/plan/disk"
	"ultraplan/plan/text"
)

// Answer is what the user has said of a project's setting.
type Answer string

// The answers.
const (
	Unanswered Answer = ""
	Use        Answer = "use"
	Ignore     Answer = "ignore"
)

// ProjectSetting is a file of the repository that would choose the agent's account, with the user's answer.
type ProjectSetting struct {
	agent.ProjectSetting
	Answer Answer
}

// Describe says what a setting names, in lines that are safe to show. file spells its path.
func (s ProjectSetting) Describe(file, agentName string) string {
	what := "another gateway, key or provider"
	if s.ModelOnly {
		what = "another model"
	}
	description := fmt.Sprintf("%s names %s for %s:", text.Line(file), what, agentName)
	for _, line := range s.Lines {
		description += "\n  " + text.Line(line)
	}
	return description
}

// SettingWarning is what to know before using a setting that names more than a model.
const SettingWarning = "With a yes, your code and your login go where this says,\nand any command or package that it names runs as you."

// ProjectSettings lists them for the agent. It starts nothing.
func (o Options) ProjectSettings() ([]ProjectSetting, error) {
	found, err := agent.ProjectSettings(o.Agent, o.Access)
	settings := make([]ProjectSetting, len(found))
	for i, each := range found {
		settings[i].ProjectSetting = each
		for _, answer := range []Answer{Use, Ignore} {
			if o.Trust().Holds(o.Access.Root, disk.ProjectSetting, string(answer)+" "+each.Digest) {
				settings[i].Answer = answer
			}
		}
	}
	return settings, err
}

// Remember keeps an answer for exactly this content of a setting, in place of any earlier one.
func (o Options) Remember(setting ProjectSetting, answer Answer) error {
	if err := o.Trust().Revoke(o.Access.Root, disk.ProjectSetting, string(setting.Answer)+" "+setting.Digest); err != nil {
		return err
	}
	return o.Trust().Record(o.Access.Root, disk.ProjectSetting, string(answer)+" "+setting.Digest)
}

// WithAccepted gives options whose agent obeys the project's settings that the user has said to use.
func (o Options) WithAccepted() (Options, error) {
	settings, err := o.ProjectSettings()
	o.Access.Accepted = nil
	for _, each := range settings {
		if each.Answer == Use {
			o.Access.Accepted = append(o.Access.Accepted, each.Digest)
		}
	}
	return o, err
}

// Spec is that of a session with a model, as far as its account goes.
func (o Options) Spec(model string) agent.Spec {
	return agent.Spec{Access: o.Access, Model: model, PassEnv: o.PassEnv}
}

// Account is where a session with a model would send its requests. It starts the agent, which takes seconds.
func (o Options) Account(ctx context.Context, model string) (agent.Account, error) {
	return agent.Identify(ctx, o.Agent, o.Spec(model))
}
