package plan

import (
	"strings"

	"ultraplan/plan/sys/text"
)

// Quote is code that the plan shows as it stands in a file now.
type Quote struct {
	Line int // of the plan
	// File is the index of the file's reference.
	File  int
	Lines []string
}

// Import is a module that proposed code imports.
type Import struct {
	Line int
	// Language is as the function Language gives it.
	Language, Module string
	// File is the index of the reference to the file that the code is for, or -1.
	File int
}

var (
	presentCode = wording(`<present-code>`)
	futureCode  = wording(`\b(?:with|to|after|new|becomes?|add|insert|should|instead|into)\b[^.]*:?$|<put>`)
	languages   = map[string]string{
		"python": ".py", "py": ".py", "go": ".go", "golang": ".go",
		"js": ".js", "jsx": ".js", "javascript": ".js", "ts": ".js", "tsx": ".js", "typescript": ".js", "vue": ".js", "svelte": ".js",
	}
	importLines = map[string]text.Pattern{
		".py": text.NewPattern(`^\s*(?:from (\w+(?:\.\w+)+) import |import (\w+(?:\.\w+)+))`),
		".go": text.NewPattern(`^\s*(?:import )?(?:[\w.]+ )?"([\w.-]+(?:/[\w.-]+)+)"\s*$`),
		".js": text.NewPattern(`^\s*(?:import|export|\})[^'"]*\bfrom ['"]((?:@|\.\.?)/[^'"?]+)['"]`),
	}
)

// fence reads what the code block at index i claims of the repository.
func (c *collector) fence(i int) {
	b, file := c.blocks[i], c.current
	var lead *block
	if i > 0 && c.blocks[i-1].kind == paragraph {
		lead = c.blocks[i-1]
		if own, ok := c.topic[lead]; ok {
			file = own
		} else if c.citing == lead {
			file = noFile
		}
	}
	lines := strings.Split(strings.TrimSuffix(b.text, "\n"), "\n")
	switch {
	case file == noFile || shells[b.language]:
	case b.language == "diff":
		var removed []string
		for _, line := range lines {
			if old, ok := strings.CutPrefix(line, "-"); ok && !strings.HasPrefix(old, "--") {
				removed = append(removed, old)
			}
		}
		c.quote(b, file, removed)
	case lead != nil && showsPresent(lead):
		c.quote(b, file, lines)
		return
	}
	language := languages[b.language]
	if language == "" {
		return
	}
	for n, line := range lines {
		if m := importLines[language]().FindStringSubmatch(line); m != nil {
			c.doc.Imports = append(c.doc.Imports, Import{b.line + n, language, strings.Join(m[1:], ""), file})
		}
	}
}

// showsPresent reports whether a paragraph announces code as it is now.
func showsPresent(lead *block) bool {
	words := plain(withoutCode(lead))
	words = words[strings.LastIndex(words, ". ")+1:]
	label, _, _ := strings.Cut(words, "(")
	return (presentCode.matches(words) || presentCode.matches(strings.Trim(label, " :"))) && !futureCode.matches(words) &&
		(!strings.Contains(words, "replace") || strings.Trim(label, " :") == "replace")
}

func (c *collector) quote(b *block, file int, lines []string) {
	if len(lines) > 0 {
		c.refs[file].Assumed = true
		c.doc.Quotes = append(c.doc.Quotes, Quote{b.line, file, lines})
	}
}
