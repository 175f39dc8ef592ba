package plan

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

// drafts is what the code blocks propose. Nothing in them is checked, but they
// show which of the names cited elsewhere are yet to be made.
type drafts struct{ files, names map[string]bool }

var (
	declared = text.NewPattern(`\b(?:function|func|fn|fun|def|class|struct|enum|trait|interface|type|const|let|var)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\d_$]*)`)
	// drawn is a file that a command makes, or a path that is marked as new, as in a tree of files.
	drawn = text.NewPattern(`(?:\btouch|\bcat\s*>)\s*(\S+\.\w+)|^[\s│├└─|+\\-]*(\S+\.\w+)\s.*(?:\b(?i:new|create)\b|新增|新建|新規|신규)`)
)

func (d drafts) read(b *block) {
	for line := range strings.Lines(b.text) {
		if m := declared().FindStringSubmatch(line); m != nil {
			d.names[m[1]] = true
		}
		if !strings.Contains(line, ".") {
			continue
		}
		if m := drawn().FindStringSubmatch(line); m != nil {
			d.files[path.Base(m[1]+m[2])] = true
		}
	}
}

// Drafts reports whether a code block makes a file of that name, or marks it as new.
func (d *Doc) Drafts(file string) bool { return d.drafts.files[path.Base(file)] }

// Declares reports whether a code block defines the name.
func (d *Doc) Declares(name string) bool { return d.drafts.names[name] }
