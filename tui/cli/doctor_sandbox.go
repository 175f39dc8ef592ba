package cli

import (
	"context"
	"errors"
	"os"

	"ultraplan/agent/sandbox"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/repo"
)

type sandboxDiagnosis struct {
	diagnosis
	Cure   string   `json:"cure,omitempty"`
	Limits []string `json:"limits,omitempty"`
}

// examineSandbox starts one. That it cannot is an error only where the setting asks for it.
func (c *doctorCommand) examineSandbox(ctx context.Context) sandboxDiagnosis {
	d := sandboxDiagnosis{diagnosis: diagnosis{Status: healthy}}
	options := workspace.Options{Settings: c.settings}
	// The machine is examined and not the folder, which may be the home.
	empty, err := os.MkdirTemp("", "up-")
	if err == nil {
		defer os.Remove(empty)
		options.Repo, err = repo.At(empty)
	}
	var can sandbox.Abilities
	if err == nil {
		can, err = options.ProbeSandbox(ctx)
	}
	if err != nil {
		d.fail(ailing, err)
		if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
			d.Problem, d.Cure = unavailable.Cause+", so commands are asked about", unavailable.Cure
			if unavailable.Missing {
				d.Status = absent
			}
		}
		if options.Sandbox != nil && *options.Sandbox {
			d.Status = broken
		}
		return d
	}
	d.Path, d.Version = can.Path, can.Version
	if !can.Overlays {
		d.Limits = append(d.Limits, "no overlays, which take bubblewrap 0.11: each repository gets build caches of its own, which start empty")
	}
	if can.SharesLoopback {
		d.Limits = append(d.Limits, "commands reach every port on this machine's loopback, a database too")
	}
	if !can.ClosesSockets {
		d.Limits = append(d.Limits, "this kernel's Landlock cannot close a Unix socket outside the hidden folders")
	}
	for _, path := range options.SandboxRead {
		if _, err := os.Stat(path); err != nil {
			d.Limits = append(d.Limits, "sandbox_read names "+path+", which does not exist")
		}
	}
	return d
}

func (c *doctorCommand) printSandbox(d sandboxDiagnosis) {
	details := d.Limits
	if d.Cure != "" {
		details = append(details, "to mend it, "+d.Cure)
	}
	c.printDiagnosis("sandbox", d.diagnosis, details...)
}
