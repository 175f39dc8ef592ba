package workspace

import (
	"context"
	"errors"
	"os"

	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
)

// SandboxOver gives a bundle's sandbox with what the settings say of it. A flag beats the
// bundle's choice. Between that and the setting, the one that has a sandbox holds.
func (s Settings) SandboxOver(row bundle.Sandbox) bundle.Sandbox {
	stricter := s.Sandbox != nil && *s.Sandbox && !row.On
	if s.Sandbox != nil && (s.SandboxNamed || !row.Chosen || stricter) {
		row.On, row.RulesDecide, row.Chosen = *s.Sandbox, false, true
	}
	row.VerifyOutside = row.VerifyOutside || s.VerifyOutside
	return row
}

// ProbeSandbox says what a sandbox for the repository can do, or why none can start. It is slow.
func (o Options) ProbeSandbox(ctx context.Context) (sandbox.Abilities, error) {
	return sandbox.Probe(ctx, sandbox.Spec{Tree: o.Repo.Root, Readable: o.SandboxRead, Env: os.Environ(), Launcher: o.SandboxLauncher})
}

// SandboxInForce is the sandbox that a run of a bundle gets, on every front. It is slow.
func (o Options) SandboxInForce(ctx context.Context, row bundle.Sandbox) bundle.Sandbox {
	_, err := o.ProbeSandbox(ctx)
	// Any other failure is no reason to go unconfined. The run meets it again, and stops.
	unavailable := errors.As(err, new(*sandbox.Unavailable))
	return o.SandboxOver(row).InForce(!unavailable)
}

// firstSandbox is the choice for a new bundle. offered means that the approval dialog puts it to the user that
// what runs in the sandbox needs no rule. A setting comes before that.
func (w *Workspace) firstSandbox(offered bool) bundle.Sandbox {
	row := w.options.SandboxOver(bundle.Sandbox{})
	if offered && !row.Chosen && w.options.SandboxInForce(w.Context(), row).On {
		row.On, row.Chosen = true, true
	}
	return row
}

// StopWaiting ends any wait for a usage limit. The work then pauses.
func (w *Workspace) StopWaiting() { w.meter.StopWaiting() }

// registryOf gives the host from which the user has set a package manager to download, or "". It is slow.
func registryOf(root, manager string) string {
	if address, found := sandbox.Registry(context.Background(), os.Environ(), root, manager); found {
		return address.String()
	}
	return ""
}

// sandboxFault warns of a launcher that is installed and does not work, as one that fails its proof. It is slow.
func (o Options) sandboxFault(ctx context.Context) []string {
	_, err := o.ProbeSandbox(ctx)
	if unavailable, failed := errors.AsType[*sandbox.Unavailable](err); failed && !unavailable.Missing {
		return []string{"what no rule allows is asked, since " + err.Error()}
	}
	return nil
}
