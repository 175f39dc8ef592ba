package planning

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

//go:embed prompts/*.md
var promptFiles embed.FS

// maxNotes is how many bytes of the earlier stages' notes an agent is given.
const maxNotes = 16 << 10

var prompts = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"transcript": transcript, "trim": strings.TrimSpace, "head": func(s string) string { return text.Clip(s, maxNotes) }}
	return template.Must(template.New("").Funcs(functions).ParseFS(promptFiles, "prompts/*.md"))
})

// prompt fills in one of the embedded files. No message begins with the user's or
// a model's words, which an agent could take for one of its own commands.
func prompt(name string, data any) string {
	var out strings.Builder
	if err := prompts().ExecuteTemplate(&out, name, data); err != nil {
		panic(fmt.Sprintf("prompt %s: %v", name, err))
	}
	return strings.TrimSpace(out.String())
}

func transcript(rounds []state.Round) string {
	var out strings.Builder
	for _, round := range rounds {
		out.WriteString(ask.Transcript(round.Questions, round.Answers))
	}
	return strings.TrimSpace(out.String())
}

// briefing is what the prompts are filled in from.
type briefing struct {
	state.State
	Plan     string
	Headless bool
	Verified []string   // the commands by which the repository was last verified
	Lane     state.Lane // the reader's own
	Earlier  []string   // messages that the lead has dealt with
	Unread   []string
	Edited   bool // the user has changed the plan
	Resumed  bool // the lead has been at work on this plan before
}

// Written is the plan, or "" while it is only the program's draft, which says nothing that a briefing does not.
func (b briefing) Written() string {
	if b.Current().Author == state.ByProgram && isDraft(b.Plan) {
		return ""
	}
	return b.Plan
}

// ChosenApproach is nil if there is none.
func (b briefing) ChosenApproach() *state.Approach {
	if approach, chosen := b.Decision().Approach(b.Chosen); chosen && !b.Replanned {
		return &approach
	}
	return nil
}

// HasComments reports whether a batch of comments is among the unread messages.
func (b briefing) HasComments() bool { return b.LastBatch > len(b.Messages)-len(b.Unread) }

// WorkDone has a line for each step of the execution that has changed files.
func (b briefing) WorkDone() (lines []string) {
	const named = 20
	x := b.Execution
	for step := 1; step <= x.Count(); step++ {
		words, files := x.Extra(step).Text, x.FilesOf(step)
		if step <= len(x.Origin.Steps) {
			words = x.Origin.Steps[step-1]
		}
		if len(files) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s (changed %s: %s)", x.Name(step), text.Clip(text.Line(words), 300),
				text.Count(len(files), "file"), strings.Join(files[:min(len(files), named)], ", ")))
		}
	}
	return lines
}
