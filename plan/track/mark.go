package track

import (
	"strings"
	"unicode"

	"ultraplan/plan/sys/text"
)

// progress is what a mark says. Only done counts as done.
type progress int

const (
	unknown progress = iota
	open
	active
	skipped
	done
)

const (
	doneWords    = `done|completed?|finished|已完成|完成`
	openWords    = `pending|to[ _-]?do|open|not[ _-]started|not[ _-]done|待办|待开始|未开始|未完成`
	activeWords  = `in[ _-]progress|doing|wip|进行中`
	skippedWords = `skipped|cancell?ed|跳过`
	statusWords  = openWords + `|` + activeWords + `|` + skippedWords + `|blocked|` + doneWords

	// proseTick is added to a task that has no mark at all.
	proseTick = " ✅ done"
	// SkipMark is the box of a task that was set aside.
	SkipMark = "[-]"
)

var meanings = []struct {
	progress progress
	pattern  text.Pattern
}{
	{done, text.NewPattern(`^(?:x|[✅✓✔☑].*|` + doneWords + `)$`)},
	{open, text.NewPattern(`^(?:|⬜|` + openWords + `)$`)},
	{active, text.NewPattern(`^(?:/|~|>|` + activeWords + `)$`)},
	{skipped, text.NewPattern(`^(?:-|` + skippedWords + `)$`)},
}

// meaning reads a mark. In "[x] completed" the box decides.
func meaning(mark string) progress {
	if inside, boxed := strings.CutPrefix(mark, "["); boxed {
		mark, _, _ = strings.Cut(inside, "]")
	}
	mark = strings.ToLower(strings.TrimSpace(mark))
	if word := strings.TrimRight(mark, " ✅✓✔\ufe0f"); word != "" {
		mark = word
	}
	for _, m := range meanings {
		if m.pattern().MatchString(mark) {
			return m.progress
		}
	}
	return unknown
}

// form is the way in which a mark is written.
type form int

const (
	letterBox  form = iota // [x]
	wordBox                // [completed]
	boxAndWord             // [x] completed
	word                   // completed
	symbol                 // ✅
	suffix                 // proseTick, or nothing
)

// spellings are the marks of an open and of a done task, in each form.
var spellings = map[form][2]string{
	letterBox:  {"[ ]", "[x]"},
	wordBox:    {"[pending]", "[completed]"},
	boxAndWord: {"[ ] pending", "[x] completed"},
	word:       {"pending", "completed"},
	symbol:     {"⬜", "✅"},
	suffix:     {"", proseTick},
}

func formOf(mark string) form {
	boxed, closed := strings.HasPrefix(mark, "["), strings.HasSuffix(mark, "]")
	inside := []rune(strings.Trim(mark, "[] \ufe0f"))
	switch {
	case mark == "" || mark == proseTick:
		return suffix
	case boxed && !closed:
		return boxAndWord
	case boxed && len(inside) <= 1:
		return letterBox
	case boxed:
		return wordBox
	case strings.ContainsFunc(mark, unicode.IsLetter):
		return word
	}
	return symbol
}

// markFor spells done, or open, as other tasks of the same form in this list do.
func (l *List) markFor(item Item, isDone bool) string {
	want, spelling := open, spellings[formOf(item.Mark)][0]
	if isDone {
		want, spelling = done, spellings[formOf(item.Mark)][1]
	}
	for _, other := range l.Items {
		if formOf(other.Mark) == formOf(item.Mark) && meaning(other.Mark) == want {
			return other.Mark
		}
	}
	return spelling
}
