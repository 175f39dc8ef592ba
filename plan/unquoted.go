package plan

import (
	"path"
	"strings"
	"unicode"

	"ultraplan/plan/sys/text"
)

var (
	// english is a word that no command has outside its quotes.
	english = text.NewPattern(`^(?:the|an?|is|are|has|it|to|in|on|of|for|from|with|without|and|or|then|that|sure|all|each|should|must|still|` +
		`(?:pass|succeed|compile|complete|show|return|exit|exist|print|work|report|confirm|output|contain|find)e?s|runs|builds|pass|\(|-+>|\+)$|[^\x00-\x{24f}]`)
	plainWord = text.NewPattern(`^[A-Za-z]+$`)
	// shellSigns tell a line of shell from words that begin with a program's name.
	shellSigns = text.NewPattern(`^(?:true|\./\S+)$| (?:-+\w|&&|\|)|^(?:ba)?sh \S+$`)
	// onlyEnglish is a check's name in a phrase such as "make tests pass".
	onlyEnglish = text.NewPattern(`^\S+ (?:tests|checks)$|^(?:make$|just|task|node [a-z]+$|python [a-z]+$|go (?:check|verify))`)
	entities    = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "\u00a0", " ")
	bold        = text.NewPattern(`\B\*\*(\w[^*\n]*)\*\*\B`)
	shellWord   = text.NewPattern(`(?:"[^"\n]*"|'[^'\n]*'|\$\([^()]*\)|[^\s\x{a0},，。()])+,?|[()]`)
)

// looseWord is a word outside backticks. Its extent is within its clause, and leaves out the punctuation after it.
type looseWord struct {
	extent
	text         string
	endsSentence bool
}

func (w looseWord) isProse() bool {
	return w.text == ")" || strings.Contains(w.text, "`") || english().MatchString(quoted().ReplaceAllString(w.text, ""))
}

func (c clause) looseWords() (words []looseWord) {
	for _, at := range shellWord().FindAllStringIndex(c.text, -1) {
		written := c.text[at[0]:at[1]]
		kept := strings.TrimRight(written, ".,:;")
		if strings.Trim(path.Base(written), ".") == "" || entities.Replace(written) != written {
			kept = written // as in ./...
		}
		words = append(words, looseWord{extent{at[0], at[0] + len(kept)}, entities.Replace(kept), kept != written})
	}
	return words
}

// inWords finds the commands outside backticks. A clause is one if it is nothing else. In a sentence only a check is found.
func (c clause) inWords() (found []candidate) {
	if len(c.text) > 4*maxStatement {
		return nil
	}
	c.text = bold().ReplaceAllString(c.text, "  $1  ") // the offsets hold
	for words := c.looseWords(); len(words) > 0; {
		rest, n := plainSpaces.Replace(c.text[words[0].start:]), 0
		if !words[0].isProse() && !inside(c.code, c.start+words[0].start) && (isCommand(rest) || programs[words[0].text]) {
			n = c.commandLength(words)
		}
		if n > 0 {
			at, command := extent{c.start + words[0].start, c.start + words[n-1].end}, c.spelt(words[:n])
			mark := text.Edit{Start: at.start, End: at.end, New: "`" + command + "` " + RunMark}
			found = append(found, candidate{text: command, at: at, mark: mark})
		}
		words = words[max(n, 1):]
	}
	return found
}

func (c clause) spelt(words []looseWord) string {
	return entities.Replace(c.text[words[0].start:words[len(words)-1].end])
}

// commandLength counts the words of the command with which these begin. It is 0 if they begin with none.
func (c clause) commandLength(words []looseWord) int {
	n := 1
	for n < len(words) && !words[n-1].endsSentence && !words[n].isProse() {
		n++
	}
	before := c.words(c.start, c.start+words[0].start)
	isWhole := n == len(words) && !words[n-1].endsSentence && !strings.ContainsFunc(before, unicode.IsLetter)
	if isWhole && shellSigns().MatchString(c.spelt(words)) {
		return n
	}
	// A plain word after a whole check is the sentence's, unless it is the value of an option.
	for n > 1 && plainWord().MatchString(words[n-1].text) && words[n-1].text != "run" && !strings.HasPrefix(words[n-2].text, "-") {
		if shorter := c.spelt(words[:n-1]); shorter == "make" || !IsCheck(shorter) {
			break
		}
		n--
	}
	command, after := c.spelt(words[:n]), c.words(c.start+words[n-1].end, c.end)
	ordered := endsInRun.matches(before)
	asked := ordered || opensInPass.matches(after) || strings.TrimPrefix(before, "$")+after == ""
	if !IsCheck(command) || (n == 1 && !asked) || (onlyEnglish().MatchString(command) && !ordered) {
		return 0
	}
	return n
}
