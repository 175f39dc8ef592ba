package workspace

import (
	"context"
	"os"

	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
)

// Switch is a setting that may be left open.
type Switch int

// The values of a Switch.
const (
	Unset Switch = iota
	On
	Off
)

// SandboxOptions are what the user has said about the sandbox.
type SandboxOptions struct {
	Flag          Switch // beats the bundle's own row
	VerifyOutside bool   // beats it too
	Setting       Switch // for a bundle whose row nobody has chosen
	Readable      []string
}

// over gives the sandbox that holds, given a bundle's row.
func (o SandboxOptions) over(row bundle.Sandbox) bundle.Sandbox {
	choice := o.Flag
	if choice == Unset && !row.Chosen {
		choice = o.Setting
	}
	if choice != Unset {
		row.On, row.Chosen = choice == On, true
	}
	row.VerifyOutside = row.VerifyOutside || o.VerifyOutside
	return row
}

// ProbeSandbox says what a sandbox for the repository can do, or why none can start. It is slow.
func (o Options) ProbeSandbox(ctx context.Context) (sandbox.Abilities, error) {
	return sandbox.Probe(ctx, sandbox.Spec{Tree: o.Repo.Root, Readable: o.Sandbox.Readable, Env: os.Environ()})
}

// firstSandbox is the row of a new bundle. Unless the user has said, it is on where a person is at the screen and it works.
func (w *Workspace) firstSandbox() bundle.Sandbox {
	row := w.options.Sandbox.over(bundle.Sandbox{})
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
	row := w.options.Sandbox.over(was)
	if row == was {
		return nil
	}
	return review.Edit("set the sandbox", func(b *bundle.Bundle) { b.Sandbox = row })
}

// StopWaiting ends any wait for a usage limit. The work then pauses.
func (w *Workspace) StopWaiting() { w.meter.StopWaiting() }
