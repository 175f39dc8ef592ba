package permit

import "slices"

// Options say how a run's commands are run, which decides what needs a rule. Each must pass through Serve.
type Options struct {
	// Runners means that a rule for a test runner is for its ordinary arguments, under any
	// of its usual spellings.
	Runners bool
	// Sandbox is set if commands run in one.
	Sandbox *Sandbox
}

// SetOptions holds from the next call on.
func (p *Policy) SetOptions(options Options) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.options = options
}

// SetGrants replaces the allow rules that an earlier call gave. Those of NewPolicy and Add stay.
func (p *Policy) SetGrants(allow []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules[Allow] = slices.DeleteFunc(p.rules[Allow], func(e entry) bool { return e.granted })
	kept := len(p.rules[Allow])
	p.add(Allow, allow)
	for i := range p.rules[Allow][kept:] {
		p.rules[Allow][kept+i].granted = true
	}
}

// variant is a policy for the same places with other rules. keep gives a rule as it is to
// stand there, or false to leave it out. The caller holds the lock.
func (p *Policy) variant(keep func(Effect, entry) (entry, bool)) *Policy {
	other := &Policy{at: p.at, real: p.real, options: p.options, rules: map[Effect][]entry{}}
	for effect, entries := range p.rules {
		for _, e := range entries {
			if kept, ok := keep(effect, e); ok {
				other.rules[effect] = append(other.rules[effect], kept)
			}
		}
	}
	return other
}

// restrictsFiles reports whether any deny or ask rule is about a tool's use of files.
func (p *Policy) restrictsFiles(tool string) bool {
	_, _, restricted := p.restricts(func(e entry) bool { return e.bans(tool) })
	return restricted
}
