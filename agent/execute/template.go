package execute

import (
	"embed"
	"strings"
	"sync"
	"text/template"
	"unicode/utf8"

	"ultraplan/plan/sys/text"
)

var (
	//go:embed prompts/*.md report.md.tmpl
	files     embed.FS
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"few":  func(paths []string) string { return text.List(paths, maxNamed) },
			"line": text.Line, "trim": strings.TrimSpace, "code": code, "fence": fence,
		}).ParseFS(files, "prompts/*.md", "report.md.tmpl"))
	})

	//go:embed prompts/standing.md
	standingPrompt string
	//go:embed prompts/sandbox.md
	sandboxPrompt string
	//go:embed prompts/reminder.md
	reminderPrompt string
	//go:embed prompts/reviewer.md
	reviewerPrompt string
)

func render[T any](name string, data T) (string, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return out.String(), err
}

// maxNamed is how many paths of a list the agent is told.
const maxNamed = 30

func capitalised(sentence string) string {
	_, size := utf8.DecodeRuneInString(sentence)
	return strings.ToUpper(sentence[:size]) + sentence[size:]
}

// ticks is a run of backticks that s does not hold.
func ticks(s string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(s, run) {
		run += run
	}
	return run
}

func code(s string) string {
	s = text.Line(s)
	if strings.Contains(s, "`") {
		return ticks(s, 1) + " " + s + " " + ticks(s, 1)
	}
	return "`" + s + "`"
}

func fence(s string) string {
	return ticks(s, 3) + "\n" + strings.TrimRight(s, "\n") + "\n" + ticks(s, 3)
}
