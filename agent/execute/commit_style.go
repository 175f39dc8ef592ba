package execute

import (
	"cmp"
	"strings"
	"unicode"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file fits a commit's message to git's form, and to the convention of the repository's history.

var (
	typed           = text.NewPattern(`(?i)^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)((?:\([^)]*\))?!?): *(.*)`)
	capitalisedWord = text.NewPattern(`^\p{Lu}[\pL\d_.]*`)
	severalCapitals = text.NewPattern(`\p{Lu}.*[\p{Lu}.]`)
	fenceLine       = text.NewPattern("(?m)^```\\w*$")
)

// commitStyle is how a repository words its subjects.
type commitStyle struct {
	// kind is the type for a subject that has none, or "" where subjects have no types.
	kind string
}

// styleOf is that of some subjects, each after its commit's id. A brief, which may be nil, says what kind the change is.
func styleOf(commits []string, brief *state.Brief) commitStyle {
	lead := 0
	for _, commit := range commits {
		_, subject, _ := strings.Cut(commit, " ")
		if typed().MatchString(subject) {
			lead++
		} else if !strings.HasPrefix(subject, "Merge ") {
			lead--
		}
	}
	if lead <= 0 {
		return commitStyle{}
	}
	kinds := map[state.Kind]string{"feature": "feat", "bug": "fix", "refactor": "refactor"}
	return commitStyle{kind: cmp.Or(kinds[cmp.Or(brief, &state.Brief{}).Kind], "chore")}
}

// fit gives a message a subject in the style, a blank line, and a body whose prose is wrapped.
func (s commitStyle) fit(message string) string {
	message = strings.TrimSpace(fenceLine().ReplaceAllString(text.Safe(message), ""))
	subject, body, _ := strings.Cut(message, "\n")
	subject = s.subject(text.Line(subject))
	fitted := clipSubject(subject) + "\n\n"
	if fitted != subject+"\n\n" {
		fitted += wrap(subject, "") + "\n"
	}
	for line := range strings.Lines(strings.TrimSpace(body) + "\n") {
		switch {
		case len(line) <= maxSubject || unicode.IsSpace(rune(line[0])):
			fitted += line
		case strings.HasPrefix(line, "- "):
			fitted += wrap(line, "  ")
		default:
			fitted += wrap(line, "")
		}
	}
	return strings.TrimSpace(fitted) + "\n"
}

func (s commitStyle) subject(subject string) string {
	if s.kind == "" {
		return subject
	}
	kind := s.kind
	if match := typed().FindStringSubmatch(subject); match != nil {
		kind, subject = strings.ToLower(match[1])+match[2], match[3]
	}
	return kind + ": " + withoutCapital(strings.TrimRight(subject, "."))
}

// withoutCapital lowers a first word that is capitalised, or quotes it if it is a name such as API or MaxSize.
func withoutCapital(subject string) string {
	first := capitalisedWord().FindString(subject)
	if severalCapitals().MatchString(first) {
		return "`" + first + "`" + subject[len(first):]
	}
	return strings.ToLower(first) + subject[len(first):]
}
