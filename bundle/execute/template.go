package execute

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"ultraplan/plan/text"
)

var (
	//go:embed prompts/*.md report.md.tmpl
	files     embed.FS
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"join": strings.Join, "line": text.Line, "trim": strings.TrimSpace, "code": code, "fence": fence,
		}).ParseFS(files, "prompts/*.md", "report.md.tmpl"))
	})

	//go:embed prompts/standing.md
	standing string
	//go:embed prompts/sandbox.md
	sandboxed string
	//go:embed prompts/reminder.md
	reminder string
)

func render[T any](name string, data T) (string, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return out.String(), err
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
	if s = text.Line(s); strings.Contains(s, "`") {
		return ticks(s, 1) + " " + s + " " + ticks(s, 1)
	}
	return "`" + s + "`"
}

func fence(s string) string {
	return ticks(s, 3) + "\n" + strings.TrimRight(s, "\n") + "\n" + ticks(s, 3)
}
