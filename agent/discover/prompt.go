package discover

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"
)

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
