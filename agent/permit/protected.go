package permit

import (
	"path"
	"slices"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
)

// Denies reports whether a deny rule keeps a tool, Read or Edit, from a clean absolute
// path. It follows no link and does not look at the disk.
func (p *Policy) Denies(tool, name string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	folded := grant.Fold(name)
	_, denied := p.first(Deny, func(e entry) bool { return e.deniesFiles(tool) && e.reaches(folded) })
	return denied
}

// DeniedPlaces gives the plain path with which each of a tool's deny rules starts, with links resolved.
func (p *Policy) DeniedPlaces(tool string) []string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	var places []string
	for _, e := range p.rules[Deny] {
		if e.deniesFiles(tool) && e.IsPath() {
			places = append(places, disk.Resolve(p.at.Pattern(e.Spec, false).Base))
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
		if rule, ok := inForce(p.real.Anchored(e.Rule), Deny); ok && e.Tool == grant.Read && e.IsPath() {
			globs = append(globs, path.Clean(rule.Spec))
		}
	}
	return globs
}

// deniesFiles leaves out a bare Read, which takes the tool away and names no file.
func (e entry) deniesFiles(tool string) bool {
	return e.bans(tool) && (e.Tool != grant.Read || !e.Whole())
}
