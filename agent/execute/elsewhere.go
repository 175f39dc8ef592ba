package execute

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/verify"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// This file runs the verification on other versions of the files, and never in the user's tree.

// elsewhere is a place for such runs: layers over the tree, or else a copy of it.
type elsewhere struct {
	run  *Run
	box  *sandbox.Box // that of the tree or of the copy; nil without a sandbox
	copy *verify.Copy // nil if files are laid over the tree
}

// openElsewhere gives the setting nearest to that of a verification inside the sandbox, or outside it.
func (r *Run) openElsewhere(ctx context.Context, inside bool, change verify.Change) (e *elsewhere, err error) {
	e = &elsewhere{run: r}
	if inside {
		if e.box, err = r.sandbox(ctx); err != nil || e.box.Abilities().Overlays {
			return e, err
		}
	} else if call := change.Installs(); call != "" {
		return nil, fmt.Errorf("in a copy of the tree, %s would alter your Python environment", code(call))
	}
	if e.copy, err = verify.NewCopy(ctx, r.repo, os.Environ()); err != nil || !inside {
		return e, err
	}
	spec := r.sandboxSpec()
	spec.Tree, spec.Added = e.copy.Root, append([]string{r.job.Dir}, spec.Added...)
	// What the rules hide is hidden in both places.
	rules := agent.Rules{Deny: slices.Clone(r.rules.Deny)}
	for _, rule := range r.rules.Deny {
		rules.Deny = append(rules.Deny, e.copy.Relocate(rule))
	}
	spec.Policy = permit.NewPolicy(rules, permit.Places{Root: e.copy.Root, Dir: e.copy.Root, Home: r.job.Access.Home})
	if e.box, err = sandbox.Open(ctx, spec); err != nil {
		e.copy.Close()
	}
	return e, err
}

func (e *elsewhere) close() {
	if e.copy == nil {
		return
	}
	if e.box != nil {
		e.box.Close()
	}
	e.copy.Close()
}

// String says where, to follow a verb.
func (e *elsewhere) String() string {
	if e.copy == nil {
		return "in a layer over the tree"
	}
	return "in a copy of the tree"
}

// verify runs the commands, each for at most limit, up to the first that fails. Each call must name
// all the paths that an earlier one did.
func (e *elsewhere) verify(ctx context.Context, files []sandbox.File, limit time.Duration) (*state.Verification, error) {
	box, env := e.box, e.run.job.Env()
	if e.copy != nil {
		env = e.copy.Env(env)
		if err := e.copy.Lay(files); err != nil {
			return nil, err
		}
	} else {
		layer, err := box.Layered(ctx, slices.Concat(files, e.compiled(files)))
		if err != nil {
			return nil, err
		}
		defer layer.Close()
		box = layer
	}
	start := func(ctx context.Context, argv []string, unmasked io.Writer) (code int, obstacle string, err error) {
		output := e.run.job.Mask().Writer(unmasked)
		defer output.Close()
		if e.copy != nil {
			argv[len(argv)-1] = e.copy.Relocate(argv[len(argv)-1])
		}
		if box == nil {
			code, err = process.Run(ctx, process.Command{Argv: argv, Dir: e.copy.Root, Env: env}, output, output)
			return code, "", err
		}
		result, err := box.Run(ctx, sandbox.Command{Argv: argv, Env: env}, output)
		return result.ExitCode, "", err
	}
	v := &state.Verification{At: time.Now(), Results: []state.Result{}, Sandboxed: box != nil}
	for _, command := range e.run.doc.Verification.Commands {
		result, err := runToResult(ctx, command, limit, start, func(string) {})
		if err != nil {
			return nil, err
		}
		if v.Results = append(v.Results, result); !result.Passed() {
			break
		}
	}
	return v, nil
}

// compiled hides the bytecode beside laid Python files. Python would take it for theirs if their size and second match.
func (e *elsewhere) compiled(files []sandbox.File) (hidden []sandbox.File) {
	for _, file := range files {
		cache := path.Join(path.Dir(file.Path), "__pycache__")
		if _, err := os.Stat(filepath.Join(e.run.job.Dir, cache)); err == nil && path.Ext(file.Path) == ".py" {
			hidden = append(hidden, sandbox.File{Path: cache, Absent: true})
		}
	}
	return hidden
}

// versions gives some files as a checkpoint has them. Those in side are as in other instead,
// or have the content that side gives.
func (r *Run) versions(ctx context.Context, paths []string, at, other checkpoint.Checkpoint, side map[string][]byte) ([]sandbox.File, error) {
	var files []sandbox.File
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(paths), maps.Keys(side))))) {
		from := at
		content, replaced := side[name]
		if replaced && content == nil {
			from = other
		}
		data, version, err := r.checkpoints.Read(ctx, from, name)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		if content != nil {
			data = content
		}
		files = append(files, sandbox.File{Path: name, Mode: version.Mode, Content: data, Absent: !version.Exists()})
	}
	return files, nil
}
