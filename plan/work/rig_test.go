//go:build unix

package work

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

type files = repotest.Files

func TestMain(m *testing.M) {
	// A commit runs the user's own git, and the tests must not see that of whoever runs them.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// rig is a tree with an execution of nine steps, whose journal is in memory.
type rig struct {
	testing.TB
	dir       string
	userState disk.Folder
	state     state.State
	store     *checkpoint.Store
	recorder  *Recorder
	planned   []plan.Change
	steps     int // how many have begun
	verified  int // how often the verification has run
}

func newRig(t testing.TB, dir string) *rig {
	if test, is := t.(*testing.T); is {
		test.Parallel()
	}
	return &rig{TB: t, dir: dir, userState: disk.At(t.TempDir())}
}

// gitRig starts in a repository with these files committed, whose user has a name.
func gitRig(t testing.TB, committed files) *rig {
	r := newRig(t, repotest.New(t, committed))
	r.git("config", "user.name", "The User")
	r.git("config", "user.email", "user@example.com")
	return r
}

func (r *rig) repo() *repo.Repo {
	in, err := repo.At(r.dir)
	r.must(err)
	return in
}

func (r *rig) log(events ...state.Event) (state.Execution, error) {
	for _, event := range events {
		r.state = state.Apply(r.state, state.Record{Time: time.Now(), Event: event})
	}
	return r.state.Execution, nil
}

// work gives the execution, which begins with the first call.
func (r *rig) work() *Work {
	r.Helper()
	begins := r.state.Execution.Origin == nil
	if begins {
		r.repo().Mark()
		_, _ = r.log(state.ExecutionOpened{
			ID: "run", Dir: r.dir, Task: "Do it", Text: "# Do it\n\n## Verification\n- `sh check`\n", Steps: make([]string, 9),
			Store: checkpoint.StoreName(r.repo(), time.Now()), Planned: r.planned,
		})
	}
	w := Open(r.state.Execution, r.repo(), r.userState)
	if r.store == nil {
		r.store, r.recorder = w.Store, &Recorder{Work: r.work}
		r.Cleanup(r.recorder.Close)
	}
	w.Store, w.Log = r.store, r.log
	if begins {
		r.must(w.Note(r.Context(), false))
	}
	return w
}

// reopen forgets all that is in memory, as a kill does.
func (r *rig) reopen() {
	r.Helper()
	r.recorder.Close()
	r.store = nil
	_, err := r.work().Recover(r.Context())
	r.must(err)
}

func (r *rig) begin(call Call) {
	r.Helper()
	r.work()
	r.steps++
	_, err := r.recorder.Begin(r.Context(), r.steps, call)
	r.must(err)
}

// during is a step of one command, during which something happens.
func (r *rig) during(command string, act func()) {
	r.Helper()
	r.begin(Call{Command: command})
	act()
	_, err := r.recorder.End(r.Context(), func(Call) bool { return true })
	r.must(err)
}

// step is a step whose changes the agent says are its own.
func (r *rig) step(act func()) {
	r.Helper()
	r.during("make", act)
	_, _ = r.log(state.Claimed{Files: r.work().UnsureFiles(r.steps)})
}

func (r *rig) sh(script string) {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// run is a step of one real command.
func (r *rig) run(script string) { r.Helper(); r.during(script, func() { r.sh(script) }) }

func (r *rig) undo(target Target) *Undo {
	r.Helper()
	w := r.work()
	undo, err := w.Undoer().Plan(r.Context(), target)
	r.must(err)
	r.must(w.Undoer().Ready(r.Context(), undo))
	r.must(w.Undoer().Do(r.Context(), undo))
	return undo
}

func (r *rig) undoAll() *Undo { r.Helper(); return r.undo(Target{All: true}) }

func (r *rig) changes() Changes {
	r.Helper()
	changes, err := r.work().Differ().Changes(r.Context(), Scope{})
	r.must(err)
	return changes
}

// others lists the changes that are not the run's, as "owner path", parted by commas.
func (r *rig) others() string {
	r.Helper()
	others, err := r.work().Differ().Others(r.Context(), r.changes())
	r.must(err)
	var rows []string
	for _, f := range others {
		rows = append(rows, string(f.Owner)+" "+f.Path)
	}
	return strings.Join(rows, ", ")
}

// verify runs the file check, if the tree has one, in a folder that holds only that tree.
func (r *rig) verify(ctx context.Context, tree checkpoint.Tree, _ []string) (*state.Verification, error) {
	r.verified++
	dir := r.TempDir()
	if _, err := r.store.Write(ctx, dir, checkpoint.Between(checkpoint.Tree{}, tree)); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", "test ! -e check || sh -e check")
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	return &state.Verification{Results: []state.Result{{Command: "sh check", ExitCode: cmd.ProcessState.ExitCode(), Output: string(out)}}}, nil
}

// verifyWorking records the verification of the working tree.
func (r *rig) verifyWorking() {
	r.Helper()
	now, err := r.work().Look(r.Context())
	r.must(err)
	v, err := r.verify(r.Context(), now, nil)
	r.must(err)
	v.Around = r.repo().Around(r.Context())
	v.Tree, err = r.store.Save(r.Context(), now)
	r.must(err)
	_, _ = r.log(state.Verified(*v))
}

func (r *rig) propose(request Request) (*Proposal, error) {
	wording := func(pieces []state.Piece, _ Request) string {
		if request.PerStep {
			return fmt.Sprint("Step ", pieces[0].Step)
		}
		return "Do the work\n\n# Why\n"
	}
	proposal, err := r.work().Committer().Propose(r.Context(), request, wording)
	if err != nil {
		return nil, err
	}
	return proposal, r.work().Committer().Verify(r.Context(), proposal.Check, r.verify)
}

func (r *rig) tryCommit(request Request) (*Proposal, error) {
	proposal, err := r.propose(request)
	if err == nil {
		_, err = r.work().Committer().Commit(r.Context(), proposal, r.verify)
	}
	return proposal, err
}

func (r *rig) commit(request Request) *Proposal {
	r.Helper()
	proposal, err := r.tryCommit(request)
	r.must(err)
	return proposal
}

func (r *rig) status() string { return r.git("status", "--porcelain", "--branch") }

// restore brings back what was last kept from something.
func (r *rig) restore(by string) {
	r.Helper()
	all, err := Kept(r.Context(), r.repo(), r.userState)
	r.must(err)
	at := slices.IndexFunc(all, func(kept checkpoint.Kept) bool { return strings.HasPrefix(kept.By, by) })
	if at < 0 {
		r.Fatalf("nothing is kept from %s: %+v", by, all)
	}
	restoring, err := PlanRestore(r.Context(), r.repo(), r.userState, all[at].ID, nil)
	r.must(err)
	_, err = restoring.Restore(r.Context())
	r.must(err)
}

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got %v, want %q", err, want)
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) git(args ...string) string { r.Helper(); return repotest.Git(r, r.dir, args...) }
func (r *rig) put(these files)           { r.Helper(); repotest.Write(r, r.dir, these) }
func (r *rig) at(name string) string     { return filepath.Join(r.dir, name) }
func (r *rig) remove(name string)        { r.Helper(); r.must(os.RemoveAll(r.at(name))) }

func (r *rig) move(from, to string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.at(to)), 0o755))
	r.must(os.Rename(r.at(from), r.at(to)))
}

func (r *rig) text(name string) string {
	r.Helper()
	data, err := os.ReadFile(r.at(name))
	r.must(err)
	return string(data)
}

func (r *rig) replace(name, old, now string) {
	r.Helper()
	if !strings.Contains(r.text(name), old) {
		r.Fatalf("%s lacks %q", name, old)
	}
	r.put(files{name: strings.Replace(r.text(name), old, now, 1)})
}

// contents maps each file and folder below dir to its mode and bytes. It knows nothing of checkpoints.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		switch {
		case err != nil:
		case info.IsDir() && (info.Name() == ".git" || info.Name() == repo.OwnFolder):
			return filepath.SkipDir
		case info.Mode()&fs.ModeSymlink != 0:
			found[name], err = os.Readlink(path)
			found[name] = "link " + found[name]
		case info.IsDir() && path != dir:
			found[name+"/"] = info.Mode().String()
		case !info.IsDir() && info.Name() != ".git":
			var data []byte
			data, err = os.ReadFile(path)
			found[name] = info.Mode().String() + " " + string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func sameFiles(t testing.TB, what string, got, want map[string]string) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if got[name] != want[name] {
			t.Errorf("%s: %s is\n%.900q, want\n%.900q", what, name, got[name], want[name])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is\n%v\nwant\n%v", what, got, want)
	}
}

// summary lists a diff as "action path +added -removed", parted by commas.
func summary(changed []File) string {
	var rows []string
	for _, f := range changed {
		rows = append(rows, fmt.Sprintf("%s %s +%d -%d", f.Action(), strings.Join(f.Paths(), "<"), f.Added, f.Removed))
	}
	return strings.Join(rows, ", ")
}

// numbered is a text of lines that no other name's text has.
func numbered(name string, count int) string {
	var out strings.Builder
	for n := range count {
		fmt.Fprintf(&out, "%s %d\n", name, n+1)
	}
	return out.String()
}
