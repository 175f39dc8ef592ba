package cli

import (
	"fmt"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/text"
)

// maxExecuteLog is the size from which the kept narration leaves out commands' output.
const maxExecuteLog = 8 << 20

// runNarrator prints a run's activity as it comes, and keeps what it has printed.
type runNarrator struct {
	*console
	mask environ.Mask
	log  strings.Builder
	seen int         // the serial of the last entry that was told
	told map[int]int // by serial, how many lines have been told of each command that may print more
}

func (n *runNarrator) tell(feed []conversation.Entry) {
	for _, entry := range feed {
		stillSpoken := entry.Kind == conversation.Said && entry.Open
		if entry.Serial > n.seen && !stillSpoken {
			n.begin(entry)
		}
		if _, runs := n.told[entry.Serial]; runs {
			n.output(entry)
		}
	}
}

func (n *runNarrator) begin(entry conversation.Entry) {
	n.missed(entry.Serial - n.seen - 1)
	n.seen = entry.Serial
	switch line := narration(entry); {
	case entry.Kind == conversation.Problem:
		n.warn("%s", n.keep(line))
	case strings.TrimSpace(line) != "":
		n.progress("%s", n.keep(line))
	}
	if entry.Kind == conversation.Ran {
		n.told[entry.Serial] = 0
	}
}

func (n *runNarrator) output(command conversation.Entry) {
	untold := command.Lines - n.told[command.Serial]
	n.missed(untold - len(command.Output))
	for _, line := range command.Output[max(len(command.Output)-untold, 0):] {
		line = "  | " + strings.TrimRight(line, " ")
		if n.log.Len() < maxExecuteLog {
			n.keep(line)
		}
		n.progress("%s", line)
	}
	n.told[command.Serial] = command.Lines
	if command.Fault != "" {
		n.progress("%s", n.keep("  >   "+text.Line(command.Fault)))
	}
	if !command.Open {
		delete(n.told, command.Serial)
	}
}

func (n *runNarrator) missed(lines int) {
	if lines > 0 {
		n.progress("%s", n.keep(fmt.Sprintf("  (%s came too fast to show; 'ultraplan log' has the output)", text.Count(lines, "line"))))
	}
}

// keep adds a line to the log, and gives it masked.
func (n *runNarrator) keep(line string) string {
	line = n.mask.Text(line)
	n.log.WriteString(text.Safe(line) + "\n")
	return line
}

// narration indents all that an agent or a command wrote, so that none of it passes for the program's words.
func narration(entry conversation.Entry) string {
	switch entry.Kind {
	case conversation.Heading:
		return "== " + text.Line(entry.Text)
	case conversation.Called:
		entry.Text = entry.Call()
	case conversation.Said:
		entry.Text = strings.TrimSpace(entry.Text)
	}
	prefix := map[conversation.Kind]string{
		conversation.Said: "  ", conversation.Called: "  > ", conversation.Failed: "  >   failed: ",
		conversation.Diff: "  ± ", conversation.Heard: "  » ", conversation.Aside: "  | ", conversation.Ran: "  > $ ",
		conversation.Success: "✓ ", conversation.Warning: "! ", conversation.Problem: "✗ ",
	}[entry.Kind]
	return prefix + strings.ReplaceAll(strings.TrimRight(entry.Text, " "), "\n", "\n    ")
}
