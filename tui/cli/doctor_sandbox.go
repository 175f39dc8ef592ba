package cli

import (
	"context"
	"errors"
	"os"
	"runtime"

	"ultraplan/agent/environ"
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
	d := sandboxDiagnosis{diagnosis: diagnosis{Status: healthy, Path: environ.Env(os.Environ()).LookPath("bwrap")}}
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
		}
		if options.Sandbox != nil && *options.Sandbox {
			d.Status = broken
		} else if d.Path == "" || runtime.GOOS != "linux" {
			d.Status = absent
		}
		return d
	}
	d.Version = can.Version
	if !can.Overlays {
		d.Limits = append(d.Limits, "no overlays, so build caches start empty in each run; they take bubblewrap 0.11")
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
