package track

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"ultraplan/plan/sys/text"
)

// Tick makes a task done, or open, in the spelling of the list.
func (l *List) Tick(item Item, done bool) text.Edit { return item.Marked(l.markFor(item, done)) }

// Marked gives the task another mark.
func (i Item) Marked(mark string) text.Edit {
	return text.Edit{Start: i.markAt.start, End: i.markAt.end, New: mark}
}

// Update adds a timestamped line to the status updates, if the list has that section.
func (l *List) Update(now time.Time, message string) []text.Edit {
	part := section(l.lines, named(statusUpdates))
	if part == nil {
		return nil
	}
	return []text.Edit{appendTo(l.source, l.lines, part, stamp(now, message))}
}

func stamp(now time.Time, message string) string {
	return "- " + now.Format("2006-01-02 15:04") + ": " + Clean(message)
}

// SetCompleted sets the status in the front matter, if there is one that says otherwise.
func (l *List) SetCompleted(completed bool) []text.Edit {
	if l.Front.Status == "" || completed == (meaning(l.Front.Status) == done) {
		return nil
	}
	status := "in_progress"
	if completed {
		status = "completed"
	}
	return []text.Edit{{Start: l.statusAt.start, End: l.statusAt.end, New: status}}
}

// Add puts an open task on a line of its own after the last task, or else at the end.
func (l *List) Add(task string) text.Edit {
	if len(l.Items) == 0 {
		return text.Edit{Start: len(l.source), End: len(l.source), New: "\n## Phases\n\n- [ ] " + Clean(task) + "\n"}
	}
	at := l.Items[len(l.Items)-1].markAt.end
	rest, _, _ := strings.Cut(l.source[at:], "\n")
	return text.Edit{Start: at + len(rest), End: at + len(rest), New: "\n- [ ] " + Clean(task)}
}

// appendTo adds lines at the end of a section.
func appendTo(source string, all, part []line, lines string) text.Edit {
	at := end(source, all, part)
	if (at == part[0].start+len(part[0].text) && part[0].level < 3) || strings.HasPrefix(lines, "#") {
		lines = "\n" + lines
	}
	return text.Edit{Start: at, End: at, New: "\n" + lines}
}

// Draft is a task list to be written.
type Draft struct {
	Project, Directory string
	Plan               string // see Front; may be empty
	Task               string
	Phases             []Phase
	Updates            []string // earlier status updates, as List.Updates gives them
}

// Phase is a named group of tasks, of which Text and Done are written.
type Phase struct {
	Name  string
	Items []Item
}

// Markdown writes the list, with message as its latest status update.
func (d Draft) Markdown(now time.Time, message string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "---\nproject: %s\ndirectory: %s\ncreated: %s\nstatus: in_progress\n",
		scalar(d.Project), scalar(d.Directory), now.Format(time.DateOnly))
	if d.Plan != "" {
		fmt.Fprintf(&out, "plan: %s\n", scalar(d.Plan))
	}
	fmt.Fprintf(&out, "---\n\n# Task: %s\n\n## Phases\n", Clean(d.Task))
	for i, phase := range d.Phases {
		fmt.Fprintf(&out, "\n### Phase %d: %s\n", i+1, Clean(phase.Name))
		for _, item := range phase.Items {
			mark := "[ ]"
			if item.Done {
				mark = "[x]"
			}
			fmt.Fprintf(&out, "- %s %s\n", mark, Clean(item.Text))
		}
	}
	fmt.Fprintf(&out, "\n## %s\n\n", statusUpdates)
	for _, update := range d.Updates {
		out.WriteString(update + "\n")
	}
	return out.String() + stamp(now, message) + "\n"
}

// Updates returns the lines of the status updates, oldest first.
func (l *List) Updates() []string {
	var updates []string
	for _, below := range section(l.lines, named(statusUpdates)) {
		if below.level == 0 && strings.HasPrefix(below.text, "- ") {
			updates = append(updates, below.text)
		}
	}
	return updates
}

// scalar quotes a value where YAML needs that.
func scalar(value string) string {
	quoted, _ := yaml.Marshal(strings.ReplaceAll(value, "\n", " ")) // a string always marshals
	return strings.TrimSpace(string(quoted))
}
