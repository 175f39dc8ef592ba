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
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/toolbox"
	"ultraplan/agent/verify"
	"ultraplan/plan"
	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// scratchTree is a place to verify other versions of the files: layers over the working tree, or else a copy of it.
type scratchTree struct {
	*scratch
	box  *sandbox.Box // that of the tree or of the copy; nil without a sandbox
	copy *verify.Copy // nil if files are laid over the tree
}

func (t *scratchTree) close() {
	if t.copy == nil {
		return
	}
	if t.box != nil {
		t.box.Close()
	}
	t.copy.Close()
}

// String says where, to follow a verb.
func (t *scratchTree) String() string {
	if t.copy == nil {
		return "in a layer over the tree"
	}
	return "in a copy of the tree"
}

// run runs the commands on the new versions of some changes, each for at most limit.
// Each call must name all the paths that an earlier one did.
func (t *scratchTree) run(ctx context.Context, laid []checkpoint.Change, limit time.Duration, how checking) (*state.Verification, error) {
	files, err := filesOf(ctx, t.checkpoints, laid)
	if err != nil {
		return nil, err
	}
	files = append(removedFolders(laid), files...)
	box, env := t.box, t.job.Env()
	if t.copy != nil {
		env = t.copy.Env(env)
		if err := t.copy.Lay(files); err != nil {
			return nil, err
		}
	} else {
		// To hide a file that is not there would show its name.
		files = slices.DeleteFunc(files, func(f sandbox.File) bool {
			_, err := os.Lstat(filepath.Join(t.job.Dir, f.Path))
			return f.Absent && err != nil
		})
		layer, err := box.Layered(ctx, slices.Concat(files, t.compiled(files)))
		if err != nil {
			return nil, err
		}
		defer layer.Close()
		box = layer
	}
	runner := checkRunner{checking: how, root: t.job.Dir, limit: limit, mask: t.job.Mask, withheld: t.job.Withheld()}
	runner.start = func(ctx context.Context, check string, output io.Writer) (exit, error) {
		command := agent.ShellCommand{Text: plan.Script(check), Env: env}
		if t.copy != nil {
			command.Text = t.copy.Relocate(command.Text)
		}
		command.Text = results.Watch(command.Text)
		if box == nil {
			code, err := toolbox.PlainShell(t.copy.Root)(ctx, command, output)
			return exit{code: code}, err
		}
		kept := process.NewClip(maxOutput)
		result, err := box.Run(ctx, boxed(command), io.MultiWriter(output, kept))
		ended := exit{code: result.ExitCode}
		if ended.code == 0 {
			return ended, err
		}
		if found, blamed := box.Blame(result, t.job.Mask().Text(kept.String())); blamed {
			ended.obstacle = found.String()
		}
		return ended, err
	}
	v := &state.Verification{At: time.Now(), Sandboxed: box != nil}
	v.Results, err = runner.run(ctx, t.plan.commands)
	return v, err
}

// removedFolders hides those that some changes remove. They must be laid before the files in them.
func removedFolders(laid []checkpoint.Change) (hidden []sandbox.File) {
	for _, c := range laid {
		if c.IsFolder() && !c.New.Exists() {
			hidden = append(hidden, sandbox.File{Path: path.Clean(c.Path), Absent: true})
		}
	}
	return hidden
}

// compiled hides the bytecode beside laid Python files. Python would take it for theirs if their size and second match.
func (t *scratchTree) compiled(files []sandbox.File) (hidden []sandbox.File) {
	for _, file := range files {
		cache := path.Join(path.Dir(file.Path), "__pycache__")
		if _, err := os.Stat(filepath.Join(t.job.Dir, cache)); err == nil && path.Ext(file.Path) == ".py" {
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
