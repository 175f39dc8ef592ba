package decide

import (
	"slices"
	"strings"
)

// These build markdown. Each gives nothing for nothing, so that an empty part
// takes its heading or label away with it.

func blocks(parts ...string) string { return joinFilled(parts, "\n\n") }

func lines(parts ...string) string { return joinFilled(parts, "\n") }

func joinFilled(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), blank), separator)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func labelled(label, body string) string {
	if blank(body) {
		return ""
	}
	return label + body
}

func section(heading, body string) string { return labelled(heading+"\n\n", body) }

func field(name, value string) string { return labelled("**"+name+":** ", value) }

func listed(name string, items []string) string {
	return labelled("**"+name+":**\n", bullets("- ", items))
}

func bullets(marker string, items []string) string {
	var rows []string
	for _, item := range items {
		rows = append(rows, labelled(marker, oneLine(item)))
	}
	return lines(rows...)
}

var cell = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

func table(left, right string, rows [][2]string) string {
	var body []string
	for _, row := range rows {
		body = append(body, "| "+cell.Replace(row[0])+" | "+cell.Replace(row[1])+" |")
	}
	rule := "|" + strings.Repeat("-", len(left)+2) + "|" + strings.Repeat("-", len(right)+2) + "|"
	return labelled("| "+left+" | "+right+" |\n"+rule+"\n", lines(body...))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
