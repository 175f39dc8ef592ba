package permit

import (
	"path"
	"slices"
)

// IsControlName reports whether a file or folder of this name is a control file: one
// whose content other programs run or obey.
func IsControlName(name string) bool { return slices.Contains(controlFiles, fold(name)) }

// Denies reports whether a deny rule keeps a tool, Read or Edit, from a clean absolute
// path. It follows no link and does not look at the disk.
func (p *Policy) Denies(tool, name string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	folded := ""
	_, denied := p.first(Deny, func(e entry) bool {
		if !e.deniesFiles(tool) {
			return false
		}
		if folded == "" {
			folded = fold(name)
		}
		return e.reaches(folded)
	})
	return denied
}

// DeniedPlaces gives the plain path with which each of a tool's deny rules starts, with links resolved.
func (p *Policy) DeniedPlaces(tool string) []string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	var places []string
	for _, e := range p.rules[Deny] {
		if e.deniesFiles(tool) && e.isPath() {
			places = append(places, Resolve(p.at.pattern(e.Spec, Allow).base))
		}
	}
	return places
}

// Unreadable gives the absolute globs of the files that a deny or an ask rule keeps from being read unasked.
func (p *Policy) Unreadable() []string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	var globs []string
	for _, e := range slices.Concat(p.rules[Deny], p.rules[Ask]) {
		if rule, ok := inForce(p.real.anchored(e.Rule), Deny); ok && e.Tool == read && e.isPath() {
			globs = append(globs, path.Clean(rule.Spec))
		}
	}
	return globs
}

// deniesFiles leaves out a bare Read, which takes the tool away and names no file.
func (e entry) deniesFiles(tool string) bool { return e.bans(tool) && (e.Tool != read || !e.whole()) }
