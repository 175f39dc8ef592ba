package execute

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"ultraplan/plan/sys/text"
)

var (
	//go:embed prompts/*.md report.md.tmpl
	files     embed.FS
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"few": few, "line": text.Line, "trim": strings.TrimSpace, "code": code, "fence": fence,
		}).ParseFS(files, "prompts/*.md", "report.md.tmpl"))
	})

	//go:embed prompts/standing.md
	standing string
	//go:embed prompts/sandbox.md
	sandboxed string
	//go:embed prompts/reminder.md
	reminder string
	//go:embed prompts/reviewer.md
	reviewer string
)

func render[T any](name string, data T) (string, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return out.String(), err
}

// few lists the first of some paths, and counts the rest.
func few(paths []string) string {
	const named = 30
	if len(paths) <= named {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:named], ", "), len(paths)-named)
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
