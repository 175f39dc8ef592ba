package track

import (
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"

	"go.yaml.in/yaml/v3"
)

// Front is a list's front matter. Any field may be empty.
type Front struct {
	Project   string
	Directory string
	Created   string
	Status    string // in_progress or completed
	Plan      string // identifies the plan that the tasks were taken from
}

var frontField = text.NewPattern(`(?m)^(project|directory|created|status|plan):[ \t]*["']?(.*?)["']?(?:[ \t]+#.*)?[ \t]*$`)

// readFront reads the plain fields by line, since
// front matter typed by hand is often not valid YAML.
func (l *List) readFront() {
	at, _ := blocks.Front(l.source)
	start, matter := at.Start, at.Of(l.source)
	fields := map[string]*string{
		"project": &l.Front.Project, "directory": &l.Front.Directory, "created": &l.Front.Created,
		"status": &l.Front.Status, "plan": &l.Front.Plan,
	}
	for _, m := range frontField().FindAllStringSubmatchIndex(matter, -1) {
		key := matter[m[2]:m[3]]
		*fields[key] = matter[m[4]:m[5]]
		if key == "status" {
			l.statusAt = span{start + m[4], start + m[5]}
		}
	}
	if strings.Contains(matter, "todos:") {
		l.Items = todos(matter, start, strings.Count(l.source[:start], "\n"))
	}
}

// todos reads the tasks that Cursor keeps in front matter.
func todos(matter string, offset, linesBefore int) []Item {
	var front struct {
		Todos []struct {
			Content string
			Status  yaml.Node
		}
	}
	if yaml.Unmarshal([]byte(matter), &front) != nil {
		return nil
	}
	rows := strings.SplitAfter(matter, "\n")
	starts := make([]int, len(rows))
	for i, row := range rows {
		starts[i] = offset
		offset += len(row)
	}
	var items []Item
	for _, todo := range front.Todos {
		status := todo.Status
		if status.Value == "" || status.Line > len(rows) {
			continue
		}
		row := []rune(rows[status.Line-1])
		column := min(status.Column-1, len(row))
		within := strings.Index(string(row[column:]), status.Value)
		if within < 0 {
			continue
		}
		start := starts[status.Line-1] + len(string(row[:column])) + within
		items = append(items, Item{
			Line: linesBefore + status.Line, Text: Clean(todo.Content), markAt: span{start, start + len(status.Value)},
		})
	}
	return items
}
