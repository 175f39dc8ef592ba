package survey

// needle is one spelling of a term. It matches at the start of a word, where
// words part at case and punctuation, whatever the case of its ASCII letters.
type needle struct {
	text  string
	term  int
	whole bool // it is too short to stand for longer words, other than its plural
}

// The classes of bytes.
const (
	other = iota
	lower
	upper
	digit
	wide // the first byte of a character beyond ASCII
)

var classOf, folded = func() (class, fold [256]byte) {
	for b := range 256 {
		fold[b] = byte(b)
		switch {
		case 'a' <= b && b <= 'z':
			class[b] = lower
		case 'A' <= b && b <= 'Z':
			class[b], fold[b] = upper, byte(b)+'a'-'A'
		case '0' <= b && b <= '9':
			class[b] = digit
		case b >= 0xc0:
			class[b] = wide
		}
	}
	return class, fold
}()

// search calls found for each match of a term, in one pass that allocates
// nothing. It returns the number of words.
func search[T string | []byte](q *query, data T, found func(term int)) (words int) {
	for i := 0; i < len(data); {
		if classOf[data[i]] == other {
			i++
			continue
		}
		words++
		end := wordEnd(data, i)
		for _, n := range q.needles[folded[data[i]]] {
			if startsWith(data[i:], n.text) && (!n.whole || endsWord(data[:end], i+len(n.text))) {
				found(n.term)
			}
		}
		i = end
	}
	return words
}

// wordEnd parts "parseHTTPHeader2" into parse, HTTP, Header and 2.
func wordEnd[T string | []byte](data T, start int) int {
	class, end := classOf[data[start]], start+1
	if class == wide {
		return end
	}
	if class == upper && end < len(data) && classOf[data[end]] == lower {
		class = lower
	}
	for end < len(data) && classOf[data[end]] == class {
		end++
	}
	if class != upper {
		return end
	}
	if wordFollows := end+1 < len(data) && classOf[data[end]] == lower && classOf[data[end+1]] == lower; wordFollows {
		end--
	}
	return end
}

func endsWord[T string | []byte](word T, at int) bool {
	return at >= len(word) || (at == len(word)-1 && word[at] == 's')
}

func startsWith[T string | []byte](data T, prefix string) bool {
	if len(data) < len(prefix) {
		return false
	}
	for i := 1; i < len(prefix); i++ {
		if folded[data[i]] != prefix[i] {
			return false
		}
	}
	return true
}

// termsIn finds the terms in a path, a name or a line.
func (q *query) termsIn(s string) (set termSet) {
	search(q, s, func(term int) { set |= 1 << term })
	return set
}
