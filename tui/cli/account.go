package cli

import (
	"context"
	"fmt"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file has the user choose and see the account that their code goes to.

const howToAnswer = "add --project-settings use or --project-settings ignore; the answer is remembered until those settings change"

// prepareAgent has each project setting answered, and gives options that obey the
// answers. A run with no header is told its account here, before anything is sent.
// role is the one that starts the work.
func (a *app) prepareAgent(ctx context.Context, options workspace.Options, flags agentFlags, role state.Role) (workspace.Options, error) {
	options, mentions, err := a.answerProjectSettings(ctx, options, flags, role)
	if err != nil || options.Agent == nil || flags.hasHeader {
		return options, err
	}
	// If this fails, so will the first turn, which says why and saves the work.
	if account, err := options.WithPlansModels(flags.opening).Account(ctx, role); err == nil {
		a.progress("Using %s: %s.", options.AgentOf(role).Name(), text.Line(account.String()))
		if account.Warning != "" {
			a.warn("Note: %s.", account.Warning)
		}
	}
	for _, other := range state.Roles {
		if name := options.Roles()[other].NameBeside(options.AgentOf(role)); name != "" && options.Others[other] != nil {
			a.progress("The %s is %s.", other, name)
		}
	}
	for _, mention := range mentions {
		a.warn("Note: %s.", mention)
	}
	return options, ctx.Err()
}

// answerProjectSettings asks where it can. Otherwise a setting that only names a
// model is passed over, with a sentence that says so, and any other is an error.
func (a *app) answerProjectSettings(
	ctx context.Context, options workspace.Options, flags agentFlags, role state.Role,
) (_ workspace.Options, mentions []string, err error) {
	settings, err := options.ProjectSettings()
	if err != nil {
		return options, nil, err
	}
	for _, setting := range settings {
		answer := workspace.Answer(flags.projectSettings)
		overridden := *options.Models.Of(role) != "" && setting.AgentName == options.AgentOf(role).Name()
		switch {
		case answer != workspace.Unanswered:
		case setting.Answer != workspace.Unanswered, setting.ModelOnly && overridden:
			continue
		case a.terminal() && !flags.asksNobody:
			answer = a.askAbout(ctx, setting)
		case setting.ModelOnly:
			mentions = append(mentions, fmt.Sprintf("%s has %s, which is not used; --project-settings use takes it",
				short(setting.File), text.Line(strings.Join(setting.Lines, ", "))))
			continue
		default:
			return options, nil, badInput(fmt.Errorf("%s\nNothing was sent. To choose, %s",
				setting.Describe(short(setting.File)), howToAnswer))
		}
		if ctx.Err() != nil {
			return options, nil, ctx.Err()
		}
		if err := options.Remember(setting, answer); err != nil {
			return options, nil, err
		}
	}
	options, err = options.WithAccepted()
	return options, mentions, err
}

func (c *console) askAbout(ctx context.Context, setting workspace.ProjectSetting) workspace.Answer {
	c.warn("%s", setting.Describe(short(setting.File)))
	if !setting.ModelOnly {
		c.warn(workspace.SettingWarning)
	}
	if c.agrees(ctx, "Use it? You are asked again only if it changes. [y/N] ") {
		return workspace.Use
	}
	return workspace.Ignore
}
