package plan

import (
	"path"
	"strings"

	"ultraplan/plan/text"
)

// drafts is what the code blocks propose. Nothing in them is checked, but they
// show which of the names cited elsewhere are yet to be made.
type drafts struct{ files, names map[string]bool }

var (
	declared = text.NewPattern(`\b(?:function|func|fn|fun|def|class|struct|enum|trait|interface|type|const|let|var)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\d_$]*)`)
	// drawn is a leaf of a file tree, a file that a command makes, or a path marked as new.
	drawn = text.NewPattern(`(?:[├└]─+|[|+\\]--|\btouch|\bcat\s*>)\s*(\S+\.\w+)|^\s*(\S+\.\w+)\s.*\b(?i:new)\b`)
	// captioned is the comment that says which file a block of code is.
	captioned = text.NewPattern(`\A\s*(?://|#|--|/\*|<!--)\s*(?i:file: )?(\S+\.\w+)\s`)
)

func (d drafts) read(b *block) {
	if m := captioned().FindStringSubmatch(b.text); m != nil {
		d.files[path.Base(m[1])] = true
	}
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

// Drafts reports whether a code block draws a file of that name in a tree, or gives its content.
func (d *Doc) Drafts(file string) bool { return d.drafts.files[path.Base(file)] }

// Declares reports whether a code block defines the name.
func (d *Doc) Declares(name string) bool { return d.drafts.names[name] }
