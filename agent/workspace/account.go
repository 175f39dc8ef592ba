package workspace

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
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
	AgentName string // of the agent that would obey it
	Answer    Answer
}

// Describe says what a setting names, in lines that are safe to show. file spells its path.
func (s ProjectSetting) Describe(file string) string {
	what := "another gateway, key or provider"
	if s.ModelOnly {
		what = "another model"
	}
	description := fmt.Sprintf("%s names %s for %s:", text.Line(file), what, s.AgentName)
	for _, line := range s.Lines {
		description += "\n  " + text.Line(line)
	}
	return description
}

// SettingWarning is what to know before using a setting that names more than a model.
const SettingWarning = "With a yes, your code and your login go where this says,\nand any command or package that it names runs as you."

// ProjectSettings lists them for every agent that has a role. It starts nothing.
func (o Options) ProjectSettings() (settings []ProjectSetting, err error) {
	for _, reader := range o.Agents() {
		found, readErr := reader.ProjectSettings(o.Access)
		err = errors.Join(err, readErr)
		for _, each := range found {
			settings = append(settings, ProjectSetting{ProjectSetting: each, AgentName: reader.Name(), Answer: o.answerTo(each)})
		}
	}
	return settings, err
}

func (o Options) answerTo(setting agent.ProjectSetting) Answer {
	for _, answer := range []Answer{Ignore, Use} {
		if o.Trust().Holds(o.Access.Root, disk.ProjectSetting, string(answer)+" "+setting.Digest) {
			return answer
		}
	}
	return Unanswered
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

// WithPlansModels are the options with the models that were chosen in the plan of an opening, unless a flag names one.
func (o Options) WithPlansModels(opening *Opening) Options {
	if opening == nil || opening.Task != nil {
		return o
	}
	stored, _ := o.Store().Replay() // opening it reports a failure
	if opening.Archived != "" {
		stored.State, _ = journal.Peek(o.Store().InArchive(opening.Archived))
	}
	for _, chosen := range stored.State.Models {
		if !o.ModelNamed && o.Agent != nil && o.AgentOf(chosen.Role).Name() == chosen.Agent {
			*o.Models.Of(chosen.Role) = chosen.Model
		}
	}
	return o
}

// Account is where a role's requests would go. It starts the agent, which takes seconds.
func (o Options) Account(ctx context.Context, role state.Role) (agent.Account, error) {
	return o.AgentOf(role).Identify(ctx, o.Spec(*o.Models.Of(role)))
}
