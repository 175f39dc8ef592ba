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
	// citing is the last block that named a file.
	citing *block
	// topic holds, for a block that is about one file, the index of that file's reference.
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
	for i, b := range s.blocks {
		switch {
		case b.kind == fence:
			c.fence(i)
		case b.element != "" || b.inElement("execution_context"): // the files of the tool that wrote the plan
			c.current = noFile
		default:
			c.block(b)
		}
	}
	return c.refs
}

func (c *collector) block(b *block) {
	p := readPhrase(b)
	p.own = c.doc.Own
	if b.kind == heading {
		c.current = noFile
	}
	if c.current != noFile && newFileNote.matches(p.text) {
		c.refs[c.current].Intent, c.refs[c.current].Marked = Create, true
	}
	if len(p.tokens) == 0 {
		return
	}
	inList, taken := listIntent(b), map[int]bool{}
	refOf := map[int]int{} // from a token to its reference
	var files, lines []int
	var nearby []string
	for _, t := range p.tokens {
		if t.kind == symbolToken && len(nearby) < maxNearby {
			nearby = append(nearby, t.symbol.Name)
		}
	}
	for i, t := range p.tokens {
		t.ref.Nearby = nearby
		switch t.kind {
		case symbolToken:
			if p.isNew(t) {
				c.doc.Proposed[t.symbol.Name] = true
			}
		case fileToken:
			readIntent(&t.ref, p, t, inList)
			inHeading := b.kind == heading && !t.ref.Doubtful && namesChange(b)
			inFiles := b.under != nil && b.under.element == "files"
			if t.ref.Intent == Mention && (inHeading || inFiles) {
				t.ref.Intent, t.ref.Listed = Touch, true
			}
			t.ref.Symbols = append(t.ref.Symbols, p.tie(i, taken)...)
			c.addFile(t)
			refOf[i] = len(c.refs) - 1
			if ref := c.refs[refOf[i]]; !ref.Doubtful && ref.Kind != Folder {
				files = append(files, refOf[i])
			}
		case lineToken:
			lines = append(lines, len(c.refs))
			refOf[i] = len(c.refs)
			t.ref.Symbols = p.tie(i, taken)
			c.add(t.ref)
		}
	}
	c.setTopic(b, files)
	c.looseSymbols(b, p, taken, files)
	if len(lines) > 0 {
		c.adoptLines(b, p, refOf, files)
	}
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
		// A link that climbs out of the plan's folder to the file that it shows was written in another clone.
		if strings.HasPrefix(target.Path, "../") && strings.Contains(ref.Path, "/") && SameFile(target.Path, ref.Path) {
			target.Shown = ref.Path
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
			ref.Path = path
			ref.PathEnd = 0
			ref.Lines = nil
			ref.Symbols = nil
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
		return named || r.Path[0] == '.' || (r.Intent == Touch && r.Path[0] != '/' && r.Path[0] != '@')
	}
	return r.Intent == Create && named && !isProduct(r.Path)
}

// setTopic remembers the file that later lines in words may belong to.
func (c *collector) setTopic(b *block, files []int) {
	if len(files) == 0 {
		return
	}
	c.citing = b
	first := c.refs[files[0]]
	sole := !slices.ContainsFunc(files, func(i int) bool { return !SameFile(c.refs[i].Path, first.Path) })
	if sole {
		c.topic[b] = files[0]
	}
	switch listed := slices.IndexFunc(files, func(i int) bool { return c.refs[i].Listed }); {
	case b.kind != heading && listed < 0 && (first.Intent == Mention || b.item != nil):
	case !sole || (b.item != nil && c.currentUnder == b.under && c.refs[max(0, c.current)].Path != first.Path):
		// A list of several files leaves the lines after it without an owner.
		c.current, c.currentUnder = noFile, b.under
	default:
		c.current, c.currentUnder = files[0], b.under
	}
}

var (
	ofNextFile = wording(`^\)? (?:of|in|from) F`)
	isPort     = wording(`\b(?:port|ports|on|localhost|listens?|listening|bind|serves?) $`)
)

// adoptLines gives each line that was cited apart from a path its file. One with no file is dropped.
func (c *collector) adoptLines(b *block, p phrase, refOf map[int]int, files []int) {
	previous := noFile
	for i, t := range p.tokens {
		if t.kind == fileToken && !c.refs[refOf[i]].Doubtful && c.refs[refOf[i]].Kind != Folder {
			previous = refOf[i]
		}
		if t.kind != lineToken {
			continue
		}
		ref := &c.refs[refOf[i]]
		parent := previous
		if ofNextFile.matches(p.after(t)) {
			parent = refOf[i+1]
		} else if parent == noFile {
			parent, ref.Distant = c.distantFile(b, files), true
		}
		isOrphan := strings.HasPrefix(ref.Text, ":")
		if parent == noFile || (isOrphan && (isPort.matches(p.before(t)) || (ref.Distant && ref.Lines[0].From.Value >= 3000))) {
			continue
		}
		ref.Inherited = true
		ref.Parent = parent
		ref.Path = c.refs[parent].Path
		// "`Sum` in `a.go` (line 4)" cites the line of Sum.
		if file := &c.refs[parent]; !ref.Distant && len(file.Lines) == 0 &&
			max(file.Start-ref.End, ref.Start-file.End) < 8 {
			ref.Symbols, file.Symbols = append(ref.Symbols, file.Symbols...), nil
		}
	}
	c.dropUnowned(b)
}

func (c *collector) distantFile(b *block, files []int) int {
	for above := b.intro; above != nil; above = above.intro {
		// A paragraph may name a file in passing; an item is about its file.
		if i, ok := c.topic[above]; ok && (above.item != nil || c.current == noFile) {
			return i
		}
	}
	if len(files) == 1 {
		return files[0]
	}
	if c.current != noFile {
		return c.current
	}
	for above := b.under; above != nil; above = above.under {
		if i, ok := c.topic[above]; ok {
			return i
		}
	}
	return noFile
}

// dropUnowned removes the block's lines that found no file, and mends the indexes past them.
func (c *collector) dropUnowned(b *block) {
	first := len(c.refs)
	for first > 0 && c.refs[first-1].Start >= b.start {
		first--
	}
	moved, kept := map[int]int{}, first
	for i := first; i < len(c.refs); i++ {
		if c.refs[i].Path != "" {
			moved[i], c.refs[kept] = kept, c.refs[i]
			kept++
		}
	}
	c.refs = c.refs[:kept]
	mend := func(i int) int {
		if to, ok := moved[i]; ok {
			return to
		}
		return i
	}
	for i := first; i < kept; i++ {
		c.refs[i].Parent = mend(c.refs[i].Parent)
	}
	if i, ok := c.topic[b]; ok {
		c.topic[b] = mend(i)
	}
	c.current = mend(c.current)
}
