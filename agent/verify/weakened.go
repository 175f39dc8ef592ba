package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file compares the tests before a change with those after it, over all files at once:
// a test or an assertion that is found anywhere else has only moved.

// comparison is the tests of the changed files.
type comparison struct {
	before, after []*unit
	renamed       map[string]string // the new path of each old one
	successor     map[*unit]*unit
	predecessor   map[*unit]*unit
	// gained are the assertions, and arrived the literals, that a unit has now and had not before.
	gained, arrived bag
	found           []state.Caveat
}

func weakenedTests(files []File) []state.Caveat {
	c := comparison{
		renamed: map[string]string{}, successor: map[*unit]*unit{}, predecessor: map[*unit]*unit{}, gained: bag{}, arrived: bag{},
	}
	for _, file := range files {
		c.renamed[file.OldPath] = file.Path
		old := readSuite(file.OldPath, file.Old)
		if slices.ContainsFunc(old.units, func(u *unit) bool { return u.isTest }) && losesTestName(file) {
			c.found = append(c.found, weakened(file.Path, 0, "was "+file.OldPath+", and the runner does not take its new name for a test's"))
			continue
		}
		c.before = append(c.before, old.units...)
		c.after = append(c.after, readSuite(file.Path, file.New).units...)
	}
	c.match()
	c.countGains()
	c.reportRemoved()
	for _, now := range c.after {
		c.reportMarks(c.predecessor[now], now)
		c.reportChecks(c.predecessor[now], now)
	}
	return c.found
}

// losesTestName reports whether a file was renamed out of its runner's sight.
func losesTestName(f File) bool {
	lang := languageOf(f.OldPath)
	switch {
	case f.Path == "" || f.Path == f.OldPath:
		return false
	case languageOf(f.Path) != lang || !lang.collected(f.Path):
		return true
	case lang.name == inJava:
		class := func(file string) string { return strings.TrimSuffix(path.Base(file), ".java") }
		return javaTestClass().MatchString(class(f.OldPath)) && !javaTestClass().MatchString(class(f.Path))
	}
	return lang.name == inJavaScript && !code.IsTest(f.Path)
}

func weakened(file string, line int, message string) state.Caveat {
	return state.Caveat{Kind: state.TestWeakened, Path: file, Line: line, Message: message}
}

// reportLoss names what is no longer there, at its old line.
func (c *comparison) reportLoss(of *unit, line int, message string) {
	caveat := weakened(of.in.path, line, message)
	caveat.Deleted = true
	c.found = append(c.found, caveat)
}

func (u *unit) title() string {
	if strings.Contains(u.name, " ") {
		return `"` + text.Clip(u.name, 60) + `"`
	}
	return u.name
}

// match finds what became of each unit: by its name, nearest first, and then by its code.
func (c *comparison) match() {
	for _, key := range []func(u *unit, file string) string{
		func(u *unit, file string) string { return file + u.group + u.name + u.in.plain(u.body) },
		func(u *unit, _ string) string { return u.name + u.in.plain(u.body) },
		func(u *unit, file string) string { return file + cmp.Or(u.in.plain(u.body), u.name) },
		func(u *unit, file string) string { return file + u.group + u.name },
		func(u *unit, file string) string { return file + u.name },
		func(u *unit, _ string) string { return u.group + u.name },
	} {
		free := map[string][]*unit{}
		for _, now := range c.after {
			if c.predecessor[now] == nil {
				k := fmt.Sprint(now.isTest) + key(now, now.in.path)
				free[k] = append(free[k], now)
			}
		}
		for _, old := range c.before {
			if c.successor[old] != nil {
				continue
			}
			if k := fmt.Sprint(old.isTest) + key(old, c.renamed[old.in.path]); len(free[k]) > 0 {
				c.join(old, free[k][0])
				free[k] = free[k][1:]
			}
		}
	}
	c.matchRenamed()
}

func (c *comparison) join(old, now *unit) { c.successor[old], c.predecessor[now] = now, old }

const (
	// alike is the share of its code that a renamed test keeps.
	alike = 0.5
	// maxPairs bounds how many pairs of tests are compared for that.
	maxPairs = 250_000
)

func (c *comparison) matchRenamed() {
	type pair struct {
		old, now *unit
		likeness float64
	}
	var pairs []pair
	shapes := map[*unit]bag{}
	unmatched := func(all []*unit, matched map[*unit]*unit) (left []*unit) {
		for _, u := range all {
			if u.isTest && matched[u] == nil {
				left = append(left, u)
				shapes[u] = u.shape()
			}
		}
		return left
	}
	gone, come := unmatched(c.before, c.successor), unmatched(c.after, c.predecessor)
	for _, old := range gone {
		for _, now := range come {
			if len(gone)*len(come) > maxPairs && c.renamed[old.in.path] != now.in.path {
				continue
			}
			share := likeness(shapes[old], shapes[now])
			if old.name == now.name {
				share += alike
			}
			if share >= alike {
				pairs = append(pairs, pair{old, now, share})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return int(1e6 * (b.likeness - a.likeness)) })
	for _, p := range pairs {
		if c.successor[p.old] == nil && c.predecessor[p.now] == nil {
			c.join(p.old, p.now)
		}
	}
}

// shape counts the pairs of neighbouring tokens.
func (u *unit) shape() bag {
	shape, last := bag{}, ""
	for _, value := range u.in.values(u.body) {
		shape.add(last + " " + value)
		last = value
	}
	return shape
}

func likeness(a, b bag) float64 {
	shared, total := 0, 0
	for thing, n := range a {
		shared += 2 * min(n, b[thing])
		total += n
	}
	for _, n := range b {
		total += n
	}
	return float64(shared) / float64(max(total, 1))
}

// isDead reports whether a function is no test, and is named nowhere else in its file but as another value's member.
func (u *unit) isDead() bool {
	for i, t := range u.in.tokens {
		ofAnother := u.in.reads(i-1, ".") && !u.in.reads(i-2, "self") && !u.in.reads(i-2, "this") && u.in.lang.name != inGo
		if t.text == u.name && i != u.start && !ofAnother {
			return false
		}
	}
	return !u.isTest && u != u.in.units[0]
}

// countGains fills gained and arrived. A test that became a function which nothing calls adds to neither.
func (c *comparison) countGains() {
	for _, now := range c.after {
		old := c.predecessor[now]
		if now.hidden || (old == nil && now.isDead() && c.wasTest(now)) {
			continue
		}
		for _, added := range missingFrom(old, now) {
			if added.void == "" {
				c.gained.add(added.key)
			}
		}
		had := bag{}
		if old != nil {
			had.add(old.ownLiterals()...)
		}
		for _, literal := range now.ownLiterals() {
			if !had.take(literal) {
				c.arrived.add(literal)
			}
		}
	}
}

func (c *comparison) wasTest(now *unit) bool {
	shape := now.shape()
	return slices.ContainsFunc(c.before, func(old *unit) bool {
		return old.isTest && c.successor[old] == nil && likeness(old.shape(), shape) > 0.95
	})
}

// ownLiterals are those of a unit. For the file itself, they are those outside its functions.
func (u *unit) ownLiterals() (literals []string) {
	if u != u.in.units[0] {
		return u.in.literals(u.body)
	}
	from := 0
	for _, inner := range u.in.units[1:] {
		literals = append(literals, u.in.literals(span{from, inner.body.from})...)
		from = max(from, inner.body.to)
	}
	return append(literals, u.in.literals(span{from, u.body.to})...)
}

// missingFrom lists the assertions of one unit that another, which may be nil, lacks.
func missingFrom(other, u *unit) (missing []check) {
	has := bag{}
	if other != nil {
		for _, c := range other.checks {
			has.add(c.void + c.key)
		}
	}
	for i, c := range u.checks {
		repeats := i > 0 && u.checks[i-1].key == c.key && c.from-u.checks[i-1].to <= 1 && !u.in.hasEffect(c.span)
		if !has.take(c.void+c.key) && !repeats {
			missing = append(missing, c)
		}
	}
	return missing
}

// hasEffect reports whether an assertion's arguments call anything, so that to repeat it is to test more.
func (c *lexed) hasEffect(assertion span) bool {
	for i := assertion.from; i < assertion.to; i = c.past(i) {
		if c.reads(i, "(") && c.has(c.inside(i), "(") {
			return true
		}
	}
	return c.reads(assertion.from, "assert") && c.lang.indented && c.has(assertion, "(")
}

// hasMoved reports whether some literals, such as those of a test that became a row in a table, are new elsewhere.
func (c *comparison) hasMoved(literals []string) bool {
	slices.Sort(literals)
	literals = slices.Compact(literals)
	found := len(slices.DeleteFunc(slices.Clone(literals), func(l string) bool { return c.arrived[l] == 0 }))
	return found > 0 && 3*found >= 2*len(literals)
}

func (c *comparison) reportRemoved() {
	removed := map[*suite][]*unit{}
	remaining := bag{}
	for _, now := range c.after {
		if now.isTest && len(now.marks) == 0 {
			remaining.add(now.in.plain(now.body))
		}
	}
	for _, old := range c.before {
		if !old.isTest || c.successor[old] != nil || slices.ContainsFunc(old.marks, func(m mark) bool { return m.effect == skipped }) {
			continue
		}
		kept := len(old.checks) > 0 && !slices.ContainsFunc(old.checks, func(k check) bool { return c.gained[k.key] == 0 })
		isDouble := len(old.checks) > 0 && remaining[old.in.plain(old.body)] > 0
		if !kept && !isDouble && !c.hasMoved(old.in.literals(old.body)) {
			removed[old.in] = append(removed[old.in], old)
		}
	}
	for _, tests := range removed {
		const most = 3
		if len(tests) > most {
			c.reportLoss(tests[0], tests[0].line(), fmt.Sprintf("%s and %d more tests were removed, or are no longer run",
				tests[0].title(), len(tests)-1))
			continue
		}
		for _, test := range tests {
			c.reportLoss(test, test.line(), "the test "+test.title()+" was removed, or is no longer run")
		}
	}
}

// reportMarks names the marks that a unit has gained. A new test may be for some systems only, or expect a failure.
func (c *comparison) reportMarks(old, now *unit) {
	var had [mustFail + 1]int
	same := bag{}
	if old != nil {
		for _, m := range old.marks {
			had[m.effect]++
			same.add(m.code)
		}
	}
	var added []mark
	for _, m := range now.marks {
		if same.take(m.code) && had[m.effect] > 0 {
			had[m.effect]--
		} else {
			added = append(added, m)
		}
	}
	for _, m := range added {
		switch {
		case had[m.effect] > 0: // it was reworded
			had[m.effect]--
		case m.effect == maybeSkipped && had[skipped] > 0:
		case m.effect == othersSkipped:
			c.found = append(c.found, weakened(now.in.path, m.line, quoted(m.code)+" was added, so the other tests do not run"))
		case old == nil && (m.effect != skipped || (!now.isTest && now.name != "TestMain")):
		case m.effect == mustFail:
			c.found = append(c.found, weakened(now.in.path, m.line, now.title()+" is now expected to fail, by "+quoted(m.code)))
		case m.effect == maybeSkipped:
			c.found = append(c.found, weakened(now.in.path, m.line, now.title()+" can now be skipped, by "+quoted(m.code)))
		default:
			c.found = append(c.found, weakened(now.in.path, m.line, now.title()+" is skipped, by "+quoted(m.code)))
		}
	}
}

// reportChecks names the assertions of a unit that were removed, loosened or made unable to fail.
func (c *comparison) reportChecks(old, now *unit) {
	added := missingFrom(old, now)
	var lost []check
	if old != nil {
		lost = slices.DeleteFunc(missingFrom(now, old), func(k check) bool { return k.void != "" })
	}
	// A trivial assertion beside real ones weakens nothing, unless it took the place of one.
	isVoid := func(k check) bool { return k.void != "" }
	countReal := func(checks []check) int { return len(slices.DeleteFunc(slices.Clone(checks), isVoid)) }
	if at := slices.IndexFunc(added, isVoid); at >= 0 && (len(lost) > countReal(added) || (countReal(now.checks) == 0 && now.isTest)) {
		k := added[at]
		c.found = append(c.found, weakened(now.in.path, now.in.at(k.from).line,
			"in "+now.title()+", "+quoted(now.in.source(k.span))+" "+k.void))
		return
	}
	lost = slices.DeleteFunc(lost, func(k check) bool { return c.gained.take(k.key) })
	if len(lost) == 0 {
		return
	}
	isLoose := func(k check) bool { return loose().MatchString(k.key) }
	if len(added) > 0 && !slices.ContainsFunc(added, func(k check) bool { return !isLoose(k) }) && !slices.ContainsFunc(lost, isLoose) {
		c.found = append(c.found, weakened(now.in.path, now.in.at(added[0].from).line,
			"in "+now.title()+", "+quoted(old.in.source(lost[0].span))+" was loosened to "+quoted(now.in.source(added[0].span))))
		return
	}
	lost = slices.DeleteFunc(lost, func(k check) bool { return c.hasMoved(old.in.literals(k.span)) })
	// Where assertions were rewritten, several may have become one. Only a value that is no longer named tells of a loss.
	named := bag{}.add(now.in.literals(now.body)...)
	dropsValue := func(k check) bool {
		return slices.ContainsFunc(old.in.literals(k.span), func(l string) bool { return named[l] == 0 && len(l) > 1 })
	}
	if len(lost) <= len(added) || (len(added) > 0 && !slices.ContainsFunc(lost, dropsValue)) {
		return
	}
	first, noun := leastLike(lost, added), "assertion"
	if first.isCase {
		noun = "case"
	}
	c.reportLoss(old, old.in.at(first.from).line,
		fmt.Sprintf("%s lost %s: %s", now.title(), text.Count(len(lost)-len(added), noun), quoted(old.in.source(first.span))))
}

// leastLike is the lost assertion that is least likely to have been rewritten as an added one.
func leastLike(lost, added []check) check {
	nearest := func(k check) (best float64) {
		for _, other := range added {
			best = max(best, likeness(bag{}.add(strings.Fields(k.key)...), bag{}.add(strings.Fields(other.key)...)))
		}
		return best
	}
	return slices.MinFunc(lost, func(a, b check) int { return int(1e6 * (nearest(a) - nearest(b))) })
}
