// Package discover has an agent search the web for the skills, tools and rules
// that a task needs. What it reads there is hostile, so it gets the task and
// nothing else of the user's: no file, no shell and no repository.
package discover

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/web"
	"ultraplan/bundle"
	"ultraplan/plan/state"
)

// grace is how long an agent whose bundle is accepted may go on, as after another call of its that failed.
const grace = 30 * time.Second

// Request describes a discovery.
type Request struct {
	Task    string
	Sources []string // with none, the agent gets no fetch tool and is told not to search
	// EntriesOnly asks for no texts, because the user has a plan.
	EntriesOnly bool
	Limit       time.Duration // on the whole run, which then fails with context.DeadlineExceeded; 0 for none
	Model       string
	PassEnv     []string
	Access      agent.Access // for the account alone
	Dir         string       // the bundle folder, which receives the record of what was enforced
	Meter       *conversation.Meter
	// Progress gets a line, unsafe to print, for each thing that the agent does. It is called on Run's goroutine.
	Progress func(line string)
}

// Run returns the first valid bundle that the agent hands in.
func Run(ctx context.Context, searcher agent.Agent, r Request) (bundle.Bundle, error) {
	if r.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Limit)
		defer cancel()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	in := &inbox{stop: stop}
	words, err := r.converse(ctx, searcher, in)
	// A bundle that was accepted counts, however the conversation ended.
	switch found, gaveUp := in.result(); {
	case found != nil:
		found.Task = r.Task
		return *found, nil
	case gaveUp != nil || err != nil:
		return bundle.Bundle{}, cmp.Or(gaveUp, err)
	}
	said, _, _ := strings.Cut(words, "\n")
	return bundle.Bundle{}, fmt.Errorf("the agent handed in no bundle, and said: %.300q; try again, or word the task differently", said)
}

func (r Request) converse(ctx context.Context, searcher agent.Agent, in *inbox) (words string, err error) {
	submit, err := in.tool()
	if err != nil {
		return "", err
	}
	prompt, err := r.prompt()
	if err != nil {
		return "", err
	}
	spec := agent.Spec{
		Mode: agent.Discover, Access: r.Access, Model: r.Model, PassEnv: r.PassEnv,
		System: systemPrompt, ConfigDir: r.Dir, Tools: []agent.Tool{submit}, NoSearch: len(r.Sources) == 0,
	}
	if len(r.Sources) > 0 {
		spec.Tools = append(spec.Tools, web.Tool(nil))
	}
	r.Progress("starting " + searcher.Name() + ", with no access to your files")
	talk := conversation.New(ctx, conversation.Options{Agent: searcher, Spec: spec, Role: state.Discovery, Lane: state.Discovery, Meter: r.Meter, Log: r.newLog()})
	defer talk.Close()
	return talk.Run(ctx, conversation.Turn{
		Message:  func(bool) (string, error) { return prompt, nil },
		Reminder: func() string { return reminderPrompt },
		Done: func() bool {
			found, gaveUp := in.result()
			return found != nil || gaveUp != nil
		},
	})
}

// newLog hands each new entry but the agent's words to Progress.
func (r Request) newLog() (log *conversation.Log) {
	told := 0
	report := func() {
		for _, entry := range log.Entries() {
			switch {
			case entry.Serial <= told || entry.Kind == conversation.Said:
			case entry.Kind == conversation.Failed:
				r.Progress(entry.Tool + " failed: " + entry.Text)
			default:
				r.Progress(entry.Text)
			}
			told = max(told, entry.Serial)
		}
	}
	subject := func(call agent.Call) (string, bool) { return activity(call), true }
	log = conversation.NewLog(conversation.LogOptions{Limit: 8, Subject: subject, OnChange: report})
	return log
}

func activity(call agent.Call) string {
	switch call.Tool {
	case "WebSearch":
		return "searching for " + call.Query
	case "fetch":
		var arguments struct{ URL string }
		_ = json.Unmarshal(call.Input, &arguments) // the tool itself answers bad arguments
		return "reading " + arguments.URL
	case submitTool:
		return "checking the bundle"
	}
	return "the agent tries " + call.Tool
}

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/request.md
	requestPrompt string
	//go:embed prompts/reminder.md
	reminderPrompt string
)

// Sources are all the places in which an agent can be told to look.
var Sources = []string{"github", "mcp", "anthropic", "web"}

// ParseSources reads the values of --sources and --preset. A list wins over the preset.
func ParseSources(list, preset string) ([]string, error) {
	sources, known := map[string][]string{"wide": Sources, "local-only": nil}[preset]
	if !known {
		return nil, fmt.Errorf("there is no preset %q; use wide or local-only", preset)
	}
	if strings.TrimSpace(list) == "" {
		return sources, nil
	}
	sources = nil
	for _, name := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		if !slices.Contains(Sources, name) {
			return nil, fmt.Errorf("there is no source %q; use any of %s", name, strings.Join(Sources, ","))
		}
		if !slices.Contains(sources, name) {
			sources = append(sources, name)
		}
	}
	return sources, nil
}

func (r Request) prompt() (string, error) {
	var out strings.Builder
	err := template.Must(template.New("request").Parse(requestPrompt)).Execute(&out, r)
	return out.String(), err
}
