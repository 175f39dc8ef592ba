package execute

import (
	"context"
	"os"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/verify"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// scratch runs the verification on other versions of the files, and never in the user's tree. It is safe for concurrent use.
type scratch struct {
	*core
	job   Job
	shell *shell
	deny  []string // the rules that hide files
}

// open gives the setting nearest to that of a verification inside the sandbox, or outside it: layers where the sandbox has them.
func (s *scratch) open(ctx context.Context, now checkpoint.Tree, inside bool) (*scratchTree, error) {
	if inside {
		box, err := s.shell.sandbox(ctx)
		if err != nil || box.Abilities().Overlays {
			return &scratchTree{scratch: s, box: box}, err
		}
	}
	return s.openCopy(ctx, now, inside)
}

// openCopy gives a copy, which nothing that happens in the working tree can reach.
func (s *scratch) openCopy(ctx context.Context, now checkpoint.Tree, inside bool) (*scratchTree, error) {
	change := verify.Change{After: readerOf(ctx, s.checkpoints, now), Commands: s.plan.commands}
	env := environ.Env(os.Environ())
	if err := change.Escape(s.job.Dir, env.Get("HOME"), inside); err != nil {
		return nil, err
	}
	copied, err := verify.NewCopy(ctx, s.job.Dir, now, env, inside)
	t := &scratchTree{scratch: s, copy: copied}
	if err != nil || !inside {
		return t, err
	}
	spec := s.shell.sandboxSpec()
	spec.Tree, spec.Added = copied.Root, append([]string{s.job.Dir}, spec.Added...)
	spec.Openings = func() (both []string) {
		for _, opening := range slices.Concat(s.shell.openings(), s.job.Readable) {
			both = append(both, opening, copied.Relocate(opening))
		}
		return both
	}
	// What the rules hide is hidden in both places.
	rules := agent.Rules{Deny: slices.Clone(s.deny)}
	for _, rule := range s.deny {
		rules.Deny = append(rules.Deny, copied.Relocate(rule))
	}
	spec.Policy = permit.NewPolicy(rules, permit.Places{Root: copied.Root, Dir: copied.Root, Home: s.job.Access.Home})
	t.box, err = sandbox.Open(ctx, spec)
	if err != nil {
		copied.Close()
	}
	return t, err
}

// verify runs the verification on exactly a tree, whatever happens in the working one meanwhile. A change
// there shows through layers, so a run that met one is made again in a copy.
func (s *scratch) verify(ctx context.Context, tree checkpoint.Tree, how checking) (*state.Verification, error) {
	v, exact, err := s.verifyIn(ctx, s.open, tree, how)
	if err == nil && !exact {
		v, _, err = s.verifyIn(ctx, s.openCopy, tree, how)
	}
	return v, err
}

type openScratch func(ctx context.Context, now checkpoint.Tree, inside bool) (*scratchTree, error)

func (s *scratch) verifyIn(ctx context.Context, open openScratch, tree checkpoint.Tree, how checking) (_ *state.Verification, exact bool, err error) {
	w := s.work()
	before, err := w.Look(ctx)
	if err != nil {
		return nil, false, err
	}
	place, err := open(ctx, before, how.inside)
	if err != nil {
		return nil, false, err
	}
	defer place.close()
	now, err := w.Look(ctx)
	if err != nil {
		return nil, false, err
	}
	// Ignored data, such as a database, is the user's set-up as it now is.
	differing := slices.Concat(checkpoint.Between(before, tree), checkpoint.Between(now, tree))
	ignored, err := w.Store.Ignored(ctx, now, checkpoint.Paths(differing))
	if err != nil {
		return nil, false, err
	}
	laid := slices.DeleteFunc(differing, func(c checkpoint.Change) bool {
		return !how.oldData && ignored[c.Path] && c.New.Exists() && !plan.IsSource(c.Path)
	})
	for _, file := range how.busy {
		if !tree.Get(file + "/").Exists() {
			laid = append(laid, checkpoint.Change{Path: file, New: tree.Get(file)})
		}
	}
	v, err := place.run(ctx, laid, s.job.Timeout, how)
	if err != nil || place.copy != nil {
		return v, true, err
	}
	after, err := w.Look(ctx)
	if err != nil {
		return nil, false, err
	}
	meanwhile, err := w.Basis().Disturbed(ctx, now, after)
	covered := checkpoint.Paths(laid)
	return v, !slices.ContainsFunc(meanwhile, func(file string) bool { return !slices.Contains(covered, file) }), err
}
