package survey

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/text"
)

// maxTerms lets a set of terms be the bits of one word. A long task keeps its first.
const maxTerms = 64

// term is one thing to look for.
type term struct {
	word   string // as the task spells it
	stem   string // in lower case
	weight float64
	rarity float64 // the inverse document frequency, known after the first pass
}

// termSet holds terms by their index.
type termSet uint64

func (s termSet) has(term int) bool { return s&(1<<term) != 0 }

// query is a task, made ready to be searched for.
type query struct {
	home  string // the package that the user stands in, or ""
	terms []term
	// needles are listed under each first byte that they can have.
	needles [256][]needle
	// wanted are the kinds of file, other than source, that the task speaks of.
	wanted map[kind]bool
}

var (
	taskWord = text.NewPattern(`[\pL\pN\pM]+(?:[-_.]+[\pL\pN\pM]+)*`)
	wordPart = text.NewPattern(`\p{Lu}?[\p{Ll}\pM]+\pN*|\p{Lu}+\pN*|\pN+|[\p{Lo}\p{Lm}\pM]+`)
	// acronymEnd finds the place to part "HTTPServer", but not "URLs".
	acronymEnd = text.NewPattern(`(\p{Lu})(\p{Lu}\p{Ll}{2})`)
)

// fillers say nothing about where a change goes.
var fillers = strings.Fields(`a about after all also an and any are as at be been before being but by can cannot could
	did do does doesn don each for from had has have how i if in instead into is isn it its just let lets may me more
	must my no not of on only or our out please should so some than that the their them then there these they this
	those to too up us via was we were what when where which while who why will with without would you your`)

// vague are the stems of words that any task may use, whatever it is about.
var vague = strings.Fields(`add allow avoid better bug chang chor correct ensur feat featur fix handl implement improv
	issu make need new now proper refactor remov support updat use using want work`)

func newQuery(task string) *query {
	q := &query{wanted: map[kind]bool{}}
	for _, word := range taskWord().FindAllString(task, 50*maxTerms) {
		parts := wordPart().FindAllString(acronymEnd().ReplaceAllString(word, "$1 $2"), -1)
		if len(parts) > 1 && unicode.IsLetter([]rune(word)[0]) {
			q.add(word, strings.ToLower(word)) // an identifier, a flag or a file name, as a whole
		}
		for _, part := range parts {
			q.addPart(part)
		}
	}
	return q
}

func (q *query) addPart(part string) {
	lower, runes := strings.ToLower(part), []rune(part)
	switch {
	case unicode.In(runes[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
		// These scripts have no spaces, so each pair of neighbours stands for a word.
		for i := range max(len(runes)-1, 1) {
			pair := string(runes[i:min(i+2, len(runes))])
			q.add(pair, pair)
		}
	case len(runes) > 1 && !slices.Contains(fillers, lower):
		q.add(part, stem(lower))
		if k, ok := kindWords[lower]; ok {
			q.wanted[k] = true
		}
	}
}

func (q *query) add(word, stem string) {
	if len(q.terms) == maxTerms || slices.ContainsFunc(q.terms, func(t term) bool { return t.stem == stem }) {
		return
	}
	t := term{word: word, stem: stem, weight: 1}
	if slices.Contains(vague, stem) || strings.Trim(stem, "0123456789") == "" {
		t.weight = 0.25
	}
	spellings := []string{stem}
	if first, size := utf8.DecodeRuneInString(stem); size > 1 && unicode.ToUpper(first) != first {
		spellings = append(spellings, string(unicode.ToUpper(first))+stem[size:])
	}
	for _, spelling := range spellings {
		n := needle{text: spelling, term: len(q.terms), whole: len(stem) <= 3 && stem[0] < utf8.RuneSelf}
		q.needles[spelling[0]] = append(q.needles[spelling[0]], n)
	}
	q.terms = append(q.terms, t)
}

// endings are tried in order. A stem is matched as the start of a word, so it
// only has to be what the forms of a word have in common.
var endings = []string{"ations", "ation", "ings", "ing", "ions", "ion", "ies", "ied", "ers", "er", "ed", "es", "ly", "s", "e", "y"}

func stem(word string) string {
	for _, ending := range endings {
		rest, ok := strings.CutSuffix(word, ending)
		switch {
		case !ok, ending == "s" && strings.HasSuffix(rest, "s"):
		case ending == "s" && len(rest) == 3:
			return rest
		case len(rest) < 4, strings.Contains(ending, "ion") && len(rest) < 5:
		case (ending == "ing" || ending == "ed") && rest[len(rest)-1] == rest[len(rest)-2] && !strings.ContainsAny(rest[len(rest)-1:], "ls"):
			return rest[:len(rest)-1]
		default:
			return rest
		}
	}
	return word
}

// worth adds up how much a set of terms tells.
func (q *query) worth(set termSet) (sum float64) {
	for i, t := range q.terms {
		if set.has(i) {
			sum += t.weight * t.rarity
		}
	}
	return sum
}
