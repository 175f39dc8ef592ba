package plan

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// collector reads the references of a plan, block by block.
type collector struct {
	*source
	refs []Reference
	doc  *Doc
	// topic holds, for a block that names one file, the index of that file's reference.
	topic map[*block]int
	// current is the file of the latest heading or label, while its section lasts.
	current      int
	currentUnder *block
}

const (
	noFile    = -1
	maxNearby = 16
)

func (s *source) references(doc *Doc) []Reference {
	c := collector{source: s, doc: doc, topic: map[*block]int{}, current: noFile}
	for _, b := range s.blocks {
		if b.kind == heading {
			c.current = noFile
		}
		// An <execution_context> lists the files of the tool that wrote the plan.
		if b.kind != fence && b.element == "" && !b.inElement("execution_context") {
			c.block(b)
		}
	}
	return c.refs
}

func (c *collector) block(b *block) {
	p := readPhrase(b)
	p.own = c.doc.Own
	if c.current != noFile && newFileNote.matches(p.text) {
		c.refs[c.current].Intent, c.refs[c.current].Marked = Create, true
	}
	if len(p.tokens) == 0 {
		return
	}
	var nearby []string
	for _, t := range p.tokens {
		if t.kind == symbolToken && len(nearby) < maxNearby {
			nearby = append(nearby, t.symbol.Name)
		}
		if t.kind == symbolToken && p.isNew(t) {
			c.doc.Proposed[t.symbol.Name] = true
		}
	}
	inList, taken := listIntent(b), map[int]bool{}
	var files []int
	for i, t := range p.tokens {
		t.ref.Nearby = nearby
		switch t.kind {
		case fileToken:
			readIntent(&t.ref, p, t, inList)
			if t.ref.Intent == Mention && namesChange(b) && (b.kind != heading || !t.ref.Doubtful) {
				t.ref.Intent, t.ref.Listed = Write, true
			}
			t.ref.Symbols = append(t.ref.Symbols, p.tie(i, taken)...)
			for _, symbol := range t.ref.Symbols {
				c.doc.Proposed[symbol.Name] = c.doc.Proposed[symbol.Name] || (t.ref.Intent == Create && !p.own)
			}
			c.addFile(t)
			if ref := c.refs[len(c.refs)-1]; !ref.Doubtful && ref.Kind != Folder {
				files = append(files, len(c.refs)-1)
			}
		case lineToken:
			t.ref.Symbols = p.tie(i, taken)
			c.addLine(b, p, i, t.ref, files)
		}
	}
	c.setTopic(b, files)
	c.noteExisting(p, taken)
}

func (c *collector) add(ref Reference) {
	ref.PlanLine = c.lineAt(ref.Start)
	for i := range ref.Symbols {
		ref.Symbols[i].PlanLine = c.lineAt(ref.Symbols[i].Start)
	}
	c.refs = append(c.refs, ref)
}

func (c *collector) addFile(t token) {
	ref := t.ref
	ref.Doubtful = ref.Doubtful && !ref.isVouchedFor()
	if target := t.target; target != nil {
		target.Intent, target.Listed = ref.Intent, ref.Listed
		target.Assumed, target.Marked = ref.Assumed, ref.Marked
		if len(ref.Lines) == 0 {
			target.Symbols, ref.Symbols = ref.Symbols, nil
		}
		if len(ref.Lines) > 0 || !SameFile(target.Path, ref.Path) {
			c.add(ref)
		}
		c.add(*target)
		return
	}
	paths := expand(ref.Path)
	for _, path := range paths {
		if len(paths) > 1 {
			ref.Path, ref.PathEnd = path, 0
			ref.Lines, ref.Symbols = nil, nil
		}
		c.add(ref)
	}
}

// arity is a function as Elixir names it.
var arity = text.NewPattern(`^[\w.]+/\d$`)

// isVouchedFor reports whether a label, or the plan's word that it makes the file, settles that this is a path.
func (r Reference) isVouchedFor() bool {
	named := hasExtension(r.Path) || fileNames[r.Path]
	switch {
	case host().MatchString(r.Path), r.Path == path.Ext(r.Path) && hasExtension(r.Path):
		return false
	case r.Listed:
		return named || r.Path[0] == '.' || (r.Intent == Write && len(r.Lines) == 0 && r.Path[0] != '/' && r.Path[0] != '@')
	}
	return r.Intent == Create && named && !isProduct(r.Path)
}

// setTopic remembers the file that later lines in words may belong to.
func (c *collector) setTopic(b *block, files []int) {
	if len(files) == 0 {
		return
	}
	first := c.refs[files[0]]
	sole := !slices.ContainsFunc(files, func(i int) bool { return !SameFile(c.refs[i].Path, first.Path) })
	if sole {
		c.topic[b] = files[0]
	}
	switch listed := slices.ContainsFunc(files, func(i int) bool { return c.refs[i].Listed }); {
	case b.kind != heading && !listed && (first.Intent == Mention || b.item != nil):
	case !sole || (b.item != nil && c.currentUnder == b.under && c.refs[max(0, c.current)].Path != first.Path):
		// A list of several files leaves the lines after it without an owner.
		c.current, c.currentUnder = noFile, b.under
	default:
		c.current, c.currentUnder = files[0], b.under
	}
}

var (
	ofNextFile   = wording(`^\)? (?:of|in|from) F`)
	ofOtherText  = wording(`^ of (?:the|an?|each|every|output|input|response)\b`)
	ofSameFile   = wording(`^ of the (?:same |current |existing )?(?:file|[SF])`)
	insideQuotes = wording(`(?:^|[ (])["“]\w[^"”F]*$`)
	isPort       = wording(`\b(?:port|ports|on|localhost|listens?|listening|bind|serves?) $`)
)

// addLine gives a line that is cited apart from a path its file: the one that follows "of", the one before it in the
// block, or that of its item, label or heading. A line with none is no reference. files are the block's so far.
func (c *collector) addLine(b *block, p phrase, i int, ref Reference, files []int) {
	t := p.tokens[i]
	switch {
	case ofNextFile.matches(p.after(t)):
		ref.Parent, ref.Path = len(c.refs)+1, expand(p.tokens[i+1].ref.Path)[0]
	case len(files) > 0:
		ref.Parent = files[len(files)-1]
	default:
		ref.Parent, ref.Distant = c.distantFile(b), true
	}
	mayBePort := strings.HasPrefix(ref.Text, ":") && (isPort.matches(p.before(t)) || (ref.Distant && ref.Lines[0].From.Value >= 3000))
	inOtherText := insideQuotes.matches(p.before(t)) || (ofOtherText.matches(p.after(t)) && !ofSameFile.matches(p.after(t)))
	if ref.Parent == noFile || mayBePort || inOtherText {
		return
	}
	if ref.Path == "" {
		file := &c.refs[ref.Parent]
		ref.Path = file.Path
		// "`Sum` in `a.go` (line 4)" cites the line of Sum.
		if !ref.Distant && len(file.Lines) == 0 && ref.Start-file.End < 8 {
			ref.Symbols, file.Symbols = append(ref.Symbols, file.Symbols...), nil
		}
	}
	ref.Inherited = true
	c.add(ref)
}

func (c *collector) distantFile(b *block) int {
	for above := b.intro; above != nil; above = above.intro {
		// A paragraph may name a file in passing; an item is about its file.
		if i, ok := c.topic[above]; ok && (above.item != nil || c.current == noFile) {
			return i
		}
	}
	for above := b.under; above != nil && c.current == noFile; above = above.under {
		if i, ok := c.topic[above]; ok {
			return i
		}
	}
	return c.current
}
