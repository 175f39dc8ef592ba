package permit

import (
	"path/filepath"
	"strings"

	"ultraplan/bundle/grant"
)

// Openings lists what the Reach rules let a command in the sandbox reach: hosts and ports as they are
// written, and files by their absolute paths. A deny or an ask rule that fits one keeps it closed.
func (p *Policy) Openings() (openings []string) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, e := range p.rules[Allow] {
		if e.Tool != grant.Reach || e.Whole() || p.closes(e.Spec) {
			continue
		}
		switch name, isFile := strings.CutPrefix(e.Spec, "./"); {
		case !isFile && !filepath.IsAbs(name):
			openings = append(openings, name)
		case isFile && filepath.IsLocal(name):
			openings = append(openings, filepath.Join(p.real.Dir, name))
		}
	}
	return openings
}

// DecidesReach reports whether a rule opens a host, a port or a file, or keeps it closed.
func (p *Policy) DecidesReach(name string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	_, open := p.first(Allow, func(e entry) bool { return e.Tool == grant.Reach && e.Spec == name })
	return open || p.closes(name)
}

func (p *Policy) closes(name string) bool {
	_, _, closed := p.restricts(func(e entry) bool { return e.Tool == grant.Reach && e.Fits(name) })
	return closed
}
