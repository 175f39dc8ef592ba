package earlier

import (
	"fmt"
	"os"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

const (
	previewLines = 12
	maxLine      = 200

	unreadable = "unreadable"
)

// read makes a Plan of a markdown file.
func read(kind Kind, folder disk.Folder, name string) Plan {
	p := Plan{Kind: kind, Name: name, Path: folder.Path(name), tie: 1}
	if info, err := os.Lstat(p.Path); err == nil {
		p.Modified = info.ModTime()
	}
	file, err := folder.ReadText(name, text.MaxPlan)
	if err != nil {
		p.Status, p.Problem = unreadable, err.Error()
	}
	p.Markdown = file.Text
	return p
}

// readProgress takes the status from a plan's tasks, or else from its front matter.
func (p *Plan) readProgress() {
	if p.Problem != "" {
		return
	}
	list := track.Parse(p.Markdown)
	stated := strings.ReplaceAll(strings.ToLower(list.Front.Status), "_", " ")
	p.Status, p.finished = shorten(stated), stated == "completed" || stated == "abandoned"
	if len(list.Items) > 0 && stated != "abandoned" {
		p.Status, p.finished = fmt.Sprintf("%d/%d done", list.Done(), len(list.Items)), list.Complete()
	}
}

var titleLabel = text.NewPattern(`(?i)^(?:(?:implementation |task )?plan|task)\s*[:—–][\s\pZ]*`)

// opening gives a plan's first line, without marks or a label, and the lines below it.
func opening(markdown string) (title, preview string) {
	var lines []string
	_, body := blocks.Front(markdown)
	for line := range strings.Lines(markdown[body:]) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "", strings.HasPrefix(line, "<!--"):
		case title == "":
			title = titleLabel().ReplaceAllString(firstLine(line), "")
		default:
			lines = append(lines, shorten(line))
		}
		if len(lines) == previewLines {
			break
		}
	}
	return title, strings.Join(lines, "\n")
}

func shorten(line string) string {
	if short := fmt.Sprintf("%.*s", maxLine, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}
