package plan

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"ultraplan/plan/sys/text"
)

var (
	//go:embed tables/wording.txt
	wordingTables string
	//go:embed tables/commands.txt
	commandTables string
)

// tableRow is one language's alternatives for a table.
type tableRow struct{ language, pattern string }

var tables = sync.OnceValue(func() map[string][]tableRow {
	all, name := map[string][]tableRow{}, ""
	for line := range strings.Lines(wordingTables + commandTables) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			name = strings.Trim(line, "[]")
		default:
			language, pattern, _ := strings.Cut(line, " ")
			all[name] = append(all[name], tableRow{language, pattern})
		}
	}
	return all
})

// grammar holds the parts of patterns that belong to no language. See phrase for the capital letters.
var grammar = map[string]string{
	// A clause goes on to the end of its sentence.
	"clause":  `(?:[^.;|F。]|\.\S)*`,
	"files":   `(?:F(?: \([^()]*\))?(?:,|,? and|,? or| \+| &| /) )*`,
	"symbols": `(?:(?:,|,? and|,? or| vs\.?| \+| &| ?/) ?[SC])*`,
	"nouns":   `(?:<noun> ?)*`,
}

var tableName = text.NewPattern(`<[a-z][a-z-]+>`)

// spellOut puts each table that a pattern names in its place. Without all, only the rows for English count.
func spellOut(pattern string, all bool) string {
	return tableName().ReplaceAllStringFunc(pattern, func(tag string) string {
		name := strings.Trim(tag, "<>")
		if part, ok := grammar[name]; ok {
			return spellOut(part, all)
		}
		if tables()[name] == nil {
			panic("plan: no table " + tag)
		}
		choices := []string{`[^\s\S]`} // matches nothing
		for _, row := range tables()[name] {
			switch {
			case row.language == "en":
				choices = append(choices, `\b(?:`+row.pattern+`)\b`)
			case row.language == "any" || all:
				choices = append(choices, row.pattern)
			}
		}
		return "(?:" + spellOut(strings.Join(choices, "|"), all) + ")"
	})
}

// phrasing is a pattern that names tables. It is compiled at its first use, and text in
// Latin letters is spared the rows of the other languages.
type phrasing struct{ english, all func() *regexp.Regexp }

func wording(pattern string) phrasing {
	compile := func(all bool) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(spellOut(pattern, all)) })
	}
	return phrasing{compile(false), compile(true)}
}

func inOtherScript(r rune) bool { return r >= 0x400 && unicode.IsLetter(r) }

func (p phrasing) on(s string) *regexp.Regexp {
	if strings.ContainsFunc(s, inOtherScript) {
		return p.all()
	}
	return p.english()
}

func (p phrasing) matches(s string) bool { return p.on(s).MatchString(s) }

// find gives the offsets of the first match and of its groups, or nil.
func (p phrasing) find(s string) []int { return p.on(s).FindStringSubmatchIndex(s) }

// without has a space in place of each match.
func (p phrasing) without(s string) string { return p.on(s).ReplaceAllString(s, " ") }
