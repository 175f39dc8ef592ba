package execute

import (
	"context"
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
	"ultraplan/plan"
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

// openElsewhere gives the setting nearest to that of a verification inside the sandbox, or outside it. Unless
// layers will do, it is a copy, which nothing that happens in the tree can reach.
func (r *Run) openElsewhere(ctx context.Context, now checkpoint.Tree, inside, layersWillDo bool) (e *elsewhere, err error) {
	e = &elsewhere{run: r}
	if inside && layersWillDo {
		if e.box, err = r.sandbox(ctx); err != nil || e.box.Abilities().Overlays {
			return e, err
		}
	}
	change := verify.Change{After: readerOf(ctx, r.checkpoints, now), Commands: r.doc.Verification.Commands}
	if call := change.Installs(); call != "" && !inside {
		return nil, fmt.Errorf("in a copy of the tree, %s would alter your Python environment", code(call))
	}
	if e.copy, err = verify.NewCopy(ctx, r.job.Dir, now, os.Environ()); err != nil || !inside {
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

// verify runs the commands on the new versions of some changes, each for at most limit, up to the first that fails.
// Each call must name all the paths that an earlier one did.
func (e *elsewhere) verify(ctx context.Context, laid []checkpoint.Change, limit time.Duration) (*state.Verification, error) {
	files, err := filesOf(ctx, e.run.checkpoints, laid)
	if err != nil {
		return nil, err
	}
	files = append(files, e.emptyFolders(laid)...)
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

// emptyFolders hides those that some changes remove.
func (e *elsewhere) emptyFolders(laid []checkpoint.Change) (hidden []sandbox.File) {
	for _, c := range laid {
		if !c.IsFolder() || c.New.Exists() {
			continue
		}
		file := sandbox.File{Path: path.Clean(c.Path), Absent: true}
		inside, err := os.ReadDir(filepath.Join(e.run.job.Dir, c.Path))
		if err == nil && len(inside) == 0 && !slices.ContainsFunc(hidden, func(f sandbox.File) bool { return f.Path == file.Path }) {
			hidden = append(hidden, file)
		}
	}
	return hidden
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

// filesOf reads the new versions of some changes. Of several for one path, the last counts.
func filesOf(ctx context.Context, store *checkpoint.Store, changes []checkpoint.Change) (files []sandbox.File, err error) {
	versions := map[string]checkpoint.Version{}
	for _, c := range checkpoint.OfFiles(changes) {
		versions[c.Path] = c.New
	}
	contents, err := store.Contents(ctx, slices.Collect(maps.Values(versions))...)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		version := versions[name]
		if contents[version.ID].Data == nil {
			return nil, fmt.Errorf("another version of %s is needed, which is too large or of which there is no copy", name)
		}
		files = append(files, sandbox.File{Path: name, Mode: version.Mode, Content: contents[version.ID].Data, Absent: !version.Exists()})
	}
	return files, nil
}

// verifyElsewhere runs the verification on exactly a tree, whatever happens in the working one meanwhile. A change
// there shows through layers, so a run that met one is made again in a copy. The busy files are laid even where they agree.
func (r *Run) verifyElsewhere(ctx context.Context, tree checkpoint.Tree, inside bool, busy []string) (*state.Verification, error) {
	v, exact, err := r.verifyOnce(ctx, tree, inside, true, busy)
	if err == nil && !exact {
		v, _, err = r.verifyOnce(ctx, tree, inside, false, nil)
	}
	return v, err
}

func (r *Run) verifyOnce(ctx context.Context, tree checkpoint.Tree, inside, layersWillDo bool, busy []string) (_ *state.Verification, exact bool, err error) {
	w := r.Work()
	before, err := w.Look(ctx)
	if err != nil {
		return nil, false, err
	}
	place, err := r.openElsewhere(ctx, before, inside, layersWillDo)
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
		return ignored[c.Path] && c.New.Exists() && !plan.IsSource(c.Path)
	})
	for _, file := range busy {
		if !tree.Get(file + "/").Exists() {
			laid = append(laid, checkpoint.Change{Path: file, New: tree.Get(file)})
		}
	}
	v, err := place.verify(ctx, laid, r.job.Timeout)
	if err != nil || place.copy != nil {
		return v, true, err
	}
	after, err := w.Look(ctx)
	if err != nil {
		return nil, false, err
	}
	meanwhile, err := w.Differing(ctx, now, after)
	covered := checkpoint.Paths(laid)
	return v, !slices.ContainsFunc(meanwhile, func(file string) bool { return !slices.Contains(covered, file) }), err
}
