package survey

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// maxTerms lets a set of terms be the bits of one word. A long task keeps its weightiest.
const maxTerms = 64

// term is one thing to look for.
type term struct {
	word   string // as the task spells it
	stem   string // in lower case
	weight float64
	vague  bool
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
	wanted map[code.Kind]bool
	// named are the paths that the task spells out, without their extensions and with a slash before each.
	named []string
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

// The weight of a term is that of its strongest mention, raised a little for each further one.
const (
	inHeadline   = 4   // in a task of several lines, a mention in the first
	asIdentifier = 1.5 // there too, a name of several words
	isVague      = 0.25
	perRepeat    = 0.4
)

// maxTask bounds the text that is searched for terms.
const maxTask = 32 << 10

// boilerplate matches what a bug report's form or its links add: comments and addresses.
var boilerplate = text.NewPattern(`(?s)<!--.*?-->|https?://[^\s/]+`)

// mentions gathers a task's terms, in the order in which they first come.
type mentions struct {
	terms  []term
	index  map[string]int // by stem
	counts []int
}

func newQuery(task string) *query {
	task = strings.TrimSpace(boilerplate().ReplaceAllString(text.Clip(task, maxTask), " "))
	headline, body, _ := strings.Cut(task, "\n")
	q := &query{wanted: map[code.Kind]bool{}, named: namedPaths(task)}
	found := mentions{index: map[string]int{}}
	if body == "" {
		found.read(headline, 1, 1)
	} else {
		found.read(headline, inHeadline, asIdentifier)
		found.read(body, 1, asIdentifier)
	}
	// A report's body speaks of tests and examples whatever it is about.
	for _, word := range taskWord().FindAllString(strings.ToLower(headline), -1) {
		if k, ok := kindWords[word]; ok {
			q.wanted[k] = true
		}
	}
	for _, t := range found.weightiest() {
		q.add(t)
	}
	return q
}

func (m *mentions) read(words string, weight, identifier float64) {
	for _, word := range taskWord().FindAllString(words, -1) {
		parts := wordPart().FindAllString(acronymEnd().ReplaceAllString(word, "$1 $2"), -1)
		if len(parts) > 1 && unicode.IsLetter([]rune(word)[0]) {
			m.note(word, strings.ToLower(word), weight*identifier) // an identifier, a flag or a file name, as a whole
			for name := range strings.SplitSeq(word, ".") {
				if name != word && len(wordPart().FindAllString(name, 2)) > 1 {
					m.note(name, strings.ToLower(name), weight*identifier)
				}
			}
		}
		for _, part := range parts {
			m.notePart(part, weight)
		}
	}
}

func (m *mentions) notePart(part string, weight float64) {
	lower, runes := strings.ToLower(part), []rune(part)
	switch {
	case unicode.In(runes[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
		// These scripts have no spaces, so each pair of neighbours stands for a word.
		for i := range max(len(runes)-1, 1) {
			pair := string(runes[i:min(i+2, len(runes))])
			m.note(pair, pair, weight)
		}
	case len(runes) > 1 && !slices.Contains(fillers, lower):
		m.note(part, stem(lower), weight)
	}
}

func (m *mentions) note(word, stem string, weight float64) {
	vagueness := slices.Contains(vague, stem) || strings.Trim(stem, "0123456789") == ""
	if vagueness {
		weight *= isVague
	}
	at, known := m.index[stem]
	if !known {
		at, m.index[stem] = len(m.terms), len(m.terms)
		m.terms, m.counts = append(m.terms, term{word: word, stem: stem, vague: vagueness}), append(m.counts, 0)
	}
	m.terms[at].weight = max(m.terms[at].weight, weight)
	m.counts[at]++
}

// weightiest are at most maxTerms, with their repeats counted in.
func (m *mentions) weightiest() []term {
	for i, count := range m.counts {
		m.terms[i].weight *= 1 + perRepeat*math.Log(float64(count))
	}
	if len(m.terms) > maxTerms {
		slices.SortStableFunc(m.terms, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
	}
	return m.terms[:min(len(m.terms), maxTerms)]
}

func (q *query) add(t term) {
	spellings := []string{t.stem}
	if first, size := utf8.DecodeRuneInString(t.stem); size > 1 && unicode.ToUpper(first) != first {
		spellings = append(spellings, string(unicode.ToUpper(first))+t.stem[size:])
	}
	for _, spelling := range spellings {
		n := needle{text: spelling, term: len(q.terms), whole: len(t.stem) <= 3 && t.stem[0] < utf8.RuneSelf}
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
		case (ending == "ing" || ending == "ed") && doublesLastLetter(rest):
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

// doublesLastLetter reports whether a stem ends as "stopp" does in "stopped". Many words end in ll or ss by themselves.
func doublesLastLetter(stem string) bool {
	last := len(stem) - 1
	return stem[last] == stem[last-1] && !strings.ContainsAny(stem[last:], "ls")
}

// pathInText matches a path, a file's name or a module's dotted name.
var pathInText = text.NewPattern(`[\w-]+(?:[/\\.][\w-]+)+`)

// maxNamed bounds the paths that are taken from a task.
const maxNamed = 200

// namedPaths gives what a task may mean as files, as query.named has them.
func namedPaths(task string) (named []string) {
	for _, word := range pathInText().FindAllString(task, maxNamed) {
		word = strings.ReplaceAll(word, `\`, "/")
		if extension := path.Ext(word); code.IsCodeExtension(extension) || code.IsProseExtension(extension) || strings.Contains(word, "/") {
			named = append(named, "/"+strings.TrimSuffix(word, extension))
			continue
		}
		// A dotted name may go on past its module, to a class and a method.
		for module := "/" + strings.ReplaceAll(word, ".", "/"); strings.Count(module, "/") > 1; module = path.Dir(module) {
			named = append(named, module)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// naming is 1 for a file that the task names with a folder, less for one that it names bare, and otherwise 0.
func (q *query) naming(file string) (share float64) {
	if len(q.named) == 0 {
		return 0
	}
	own := "/" + strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
	base, folder := path.Base(own), path.Base(path.Dir(own))
	for _, named := range q.named {
		switch dir, name := path.Split(named); {
		case name != base:
		case dir == "/":
			share = max(share, namedBare)
		case folder == "/" || path.Base(dir) == folder:
			return 1
		}
	}
	return share
}
