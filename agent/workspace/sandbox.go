package workspace

import (
	"context"
	"os"

	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
)

// over gives a bundle's row with what the settings say of the sandbox.
func (s Settings) over(row bundle.Sandbox) bundle.Sandbox {
	if s.Sandbox != nil && (s.SandboxNamed || !row.Chosen) {
		row.On, row.Chosen = *s.Sandbox, true
	}
	row.VerifyOutside = row.VerifyOutside || s.VerifyOutside
	return row
}

// ProbeSandbox says what a sandbox for the repository can do, or why none can start. It is slow.
func (o Options) ProbeSandbox(ctx context.Context) (sandbox.Abilities, error) {
	return sandbox.Probe(ctx, sandbox.Spec{Tree: o.Repo.Root, Readable: o.SandboxRead, Env: os.Environ()})
}

// firstSandbox is the row of a new bundle. Unless the user has said, it is on where a person is at the screen and it works.
func (w *Workspace) firstSandbox() bundle.Sandbox {
	row := w.options.over(bundle.Sandbox{})
	if row.Chosen || w.options.Headless {
		return row
	}
	_, err := w.options.ProbeSandbox(w.Context())
	row.On, row.Chosen = err == nil, err == nil
	return row
}

// AdoptSandbox puts the flags and the setting in the row of a bundle that is about to be
// confirmed, so that the user is shown, and confirms, what will hold.
func (w *Workspace) AdoptSandbox(review *bundle.Review) error {
	was := review.Bundle().Sandbox
	row := w.options.over(was)
	if row == was {
		return nil
	}
	return review.Edit("set the sandbox", func(b *bundle.Bundle) { b.Sandbox = row })
}

// StopWaiting ends any wait for a usage limit. The work then pauses.
func (w *Workspace) StopWaiting() { w.meter.StopWaiting() }
