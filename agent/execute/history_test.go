//go:build unix

package execute

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

var (
	histories    = flag.Int("histories", 12, "how many random histories to play")
	firstHistory = flag.Int("first-history", 0, "the seed of the first of them")
)

// The project passes if every module that is imported exists, and none is broken.
const (
	checkScript = `found=$(find . -name '*.py' ! -path './.git/*')
for name in $(cat $found </dev/null | tr -d '\r' | sed -n 's/^import //p'); do
  case "$found" in */$name.py*) ;; *) echo "no module $name"; exit 1 ;; esac
done
! grep -q BROKEN $found </dev/null
`
	historyPlan = "# Implementation Plan: Grow\n\n## Changes\n- **File**: `a.py`\n- **File**: `pkg/b.py`\n\n" +
		"## Implementation Sequence\n1. One\n2. Two\n3. Three\n\n## Verification\n- `sh check`\n"
)

// settings are ways in which a repository is set up: the options of git init, and then pairs of config.
var settings = []struct{ init, config []string }{
	{},
	{config: []string{"core.autocrlf", "input"}},
	{config: []string{"core.fileMode", "false"}},
	{config: []string{"filter.shout.clean", "sed s/line/LINE/", "filter.shout.smudge", "sed s/LINE/line/"}},
	{config: []string{"core.splitIndex", "true", "index.version", "4"}},
	{config: []string{"core.untrackedCache", "true", "diff.renames", "copies", "status.showUntrackedFiles", "no", "merge.ff", "only"}},
	{init: []string{"--object-format=sha256"}},
}

// history is a repository in which the agent, the user and the program take random turns.
type history struct {
	*rig
	random *rand.Rand
	config []string
	origin string // the main checkout, if the run has a worktree
	step   int
	serial int
	told   []string

	users    map[string]bool     // every content that the user has saved
	replaced map[string]string   // by content, the paths of those that the agent or the program replaced
	since    map[string][]string // by path, the user's lines since the agent last changed it
}

// TestRandomHistories holds three things. Every version that the user wrote, and that the agent or the program
// replaced, can be brought back. A commit and the index are as git's own commands would have them. Whatever is
// called verified passes in a fresh clone.
func TestRandomHistories(t *testing.T) {
	for seed := *firstHistory; seed < *firstHistory+*histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, uint64(seed))
			defer func() {
				if t.Failed() {
					t.Logf("with %v:\n%s", h.config, strings.Join(h.told, "\n"))
				}
			}()
			moves := []func(){
				h.agentEdits, h.agentEdits, h.agentEdits, h.agentRuns, h.agentRuns, h.userSaves, h.userSaves, h.userUsesGit,
				h.verifies, h.undoes, h.commits,
			}
			for turn := 0; turn < 12 && !t.Failed(); turn++ {
				pickOne(h, moves...)()
			}
			h.commits()
			h.finishes()
			h.bringsBack()
		})
	}
}

func pickOne[T any](h *history, from ...T) T { return from[h.random.IntN(len(from))] }

func module(name string) (text string) {
	for n := range 12 {
		text += fmt.Sprintf("line %d of %s\n", n, name)
	}
	return text
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{random: rand.New(rand.NewPCG(seed, 25)), step: 1, users: map[string]bool{}, replaced: map[string]string{}, since: map[string][]string{}}
	setting := pickOne(h, settings...)
	h.config = slices.Concat(setting.config, []string{"user.name", "The User", "user.email", "user@example.com"})
	dir := repotest.Folder(t, repotest.Files{
		".gitignore": "lib/\n*.db\n.ultraplan/\n", ".gitattributes": "c.py filter=shout\n", "check": checkScript,
		"a.py": module("a"), "pkg/b.py": module("b"), "c.py": module("c"), "d.py": module("d"),
	})
	repotest.Git(t, dir, append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, setting.init...)...)
	for pair := range slices.Chunk(h.config, 2) {
		repotest.Git(t, dir, "config", pair[0], pair[1])
	}
	repotest.Commit(t, dir, "Start")
	if h.random.IntN(3) == 0 {
		h.origin, dir = dir, filepath.Join(repotest.Folder(t, nil), "tree")
		repotest.Git(t, h.origin, "worktree", "add", "--quiet", "-b", "plan", dir)
	}
	h.rig = rigIn(t, dir)
	h.job.Plan, h.job.Headless = historyPlan, true
	h.saveAs("data.db", "rows\n")
	for range h.random.IntN(3) {
		h.userSaves()
	}
	h.open()
	return h
}

func (h *history) tell(format string, args ...any) {
	h.told = append(h.told, fmt.Sprintf(format, args...))
}

func (h *history) next(word string) string {
	h.serial++
	return fmt.Sprint(word, h.serial)
}

// files has the content of every file in the tree.
func (h *history) files() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(h.job.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".git" && !entry.IsDir():
		case name == ".git", name == ".ultraplan":
			return fs.SkipDir
		case !entry.IsDir():
			files[name] = h.read(name)
		}
		return nil
	})
	return files
}

func (h *history) anyModule() string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(h.files())), func(name string) bool { return !strings.HasSuffix(name, ".py") })
	return pickOne(h, append(names, "a.py")...)
}

// withLine replaces or inserts a line somewhere in a file's content.
func (h *history) withLine(name, line string) string {
	lines := slices.Collect(strings.Lines(h.read(name)))
	at := h.random.IntN(len(lines) + 1)
	return strings.Join(slices.Replace(lines, at, min(at+h.random.IntN(2), len(lines)), line+"\n"), "")
}

func (h *history) saveAs(name, content string) {
	h.save(name, content)
	h.users[content] = true
}

func (h *history) userSaves() {
	name, line := pickOne(h, h.anyModule(), h.anyModule(), h.next("helper")+".py", "data.db"), h.next("mine")
	h.since[name] = append(h.since[name], line)
	if h.random.IntN(8) == 0 {
		line += " BROKEN"
	}
	h.tell("the user saves %q in %s", line, name)
	h.saveAs(name, h.withLine(name, line))
}

func (h *history) userUsesGit() {
	commands := pickOne(h, [][]string{
		{"add -A"},
		{"add a.py"},
		{"add -N ."},
		{"stash"},
		{"stash -u"},
		{"stash pop"},
		{"commit -am Mine"},
		{"commit -am Mine --amend"},
		{"reset --soft HEAD~"},
		{"rebase --autostash --force-rebase --root"},
		{"clean -fdx"},
		{"checkout -- ."},
		{"reflog expire --expire=now --expire-unreachable=now HEAD", "gc --prune=now"},
	}...)
	h.tell("the user runs git %q", commands)
	h.close()
	for _, command := range commands {
		_ = repotest.Command(h.job.Dir, strings.Fields(command)...).Run() // people meet refusals too
	}
	if h.git("ls-files", "--unmerged") != "" {
		h.git("reset", "--quiet")
	}
	_ = repotest.Command(h.job.Dir, "rebase", "--abort").Run()
	if !h.place.HasJournal() {
		h.ok(h.place.Replace(must(h.place.Copied()).Records))
	}
	clear(h.since)
	h.open()
}

// replacing notes the user's versions that something else replaces.
func (h *history) replacing(act func()) {
	before := h.files()
	act()
	after := h.files()
	for name, content := range before {
		if h.users[content] && after[name] != content {
			h.replaced[content] = name
		}
	}
}

// call lets a call begin, and goes on after a pause as a user would.
func (h *history) call(call agent.Call) {
	step := h.step
	h.step = min(h.step+h.random.IntN(2), 3)
	call.ID = h.next("call")
	err := h.recording.begin(step, call)
	if errors.Is(err, work.ErrMoved) {
		err = h.recording.begin(step, call)
	}
	h.ok(err)
}

func (h *history) end() { h.ok(h.recording.end(everyCall)) }

func (h *history) agentEdits() {
	name := pickOne(h, h.anyModule(), h.anyModule(), h.next("new")+".py", "lib/"+h.next("ignored")+".py")
	line := pickOne(h, h.next("agent"), "import "+strings.TrimSuffix(filepath.Base(h.anyModule()), ".py"))
	h.tell("the agent writes %q in %s", line, name)
	h.call(agent.Call{Tool: "Edit", Path: filepath.Join(h.job.Dir, name)})
	h.replacing(func() { h.save(name, h.withLine(name, line)) })
	delete(h.since, name)
	h.end()
}

func (h *history) agentRuns() {
	name, other := pickOne(h, h.anyModule(), h.anyModule(), "data.db"), h.next("made")+".py"
	script := pickOne(h, "echo "+h.next("agent")+" >> "+name, "rm -f "+name, "mv "+name+" "+other, ": > "+name, "chmod +x "+name, "echo made > "+other)
	command, killed, claims := pickOne(h, script, "make"), h.random.IntN(6) == 0, h.random.IntN(2) == 0
	h.tell("the agent runs %q as %q; killed: %v, claims: %v", script, command, killed, claims)
	h.call(agent.Call{Tool: "Bash", Command: command})
	h.replacing(func() {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = h.job.Dir
		_ = cmd.Run() // the file may be gone
	})
	delete(h.since, name)
	if h.random.IntN(2) == 0 {
		note := h.next("note")
		h.saveAs(note+".txt", note+"\n")
	}
	if killed {
		h.job.Journal.Close() // so nothing more is recorded
		h.close()
		h.userSaves()
		h.open()
		return
	}
	h.end()
	if claims {
		h.ok(h.recording.claim([]string{name, other}))
	}
}

func (h *history) tickAll() {
	for step := range 3 {
		if h.Snapshot().Steps[step].State != Done {
			h.ok(h.Tick(step+1, true))
		}
	}
}

func passes(dir string) bool {
	cmd := exec.Command("sh", "check")
	cmd.Dir = dir
	return cmd.Run() == nil
}

func (h *history) verifies() {
	h.tickAll()
	s := h.after(h.Verify())
	if errors.Is(s.Halt.Cause(), work.ErrMoved) {
		s = h.after(h.Verify())
	}
	h.tell("the verification: %s", s.Summary())
	h.ok(s.Halt.Cause())
	if s.Passed() != passes(h.job.Dir) {
		h.t.Errorf("the working tree is called %s", s.Summary())
	}
}

func notesIn(files map[string]string) map[string]string {
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, "note") })
	return files
}

func (h *history) undoes() {
	target := pickOne(h, work.Target{All: true}, work.Target{Step: 1 + h.random.IntN(3)}, work.Target{Redo: true}, work.Target{Paths: []string{h.anyModule()}})
	notes := notesIn(h.files())
	undo, err := h.PlanUndo(h.t.Context(), target)
	h.tell("undo %+v: %v", target, err)
	if err != nil {
		h.expect(err, "undo that first", "no undo to take back")
		return
	}
	h.replacing(func() { h.ok(h.Undo(undo)) })
	clear(h.since)
	if now := notesIn(h.files()); !maps.Equal(now, notes) {
		h.t.Errorf("the undo made the user's notes %v of %v", now, notes)
	}
}

func (h *history) expect(err error, causes ...string) {
	h.t.Helper()
	if !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(err.Error(), cause) }) {
		h.t.Fatal(err)
	}
}

// entries lists the index, or with a revision its tree, as mode and blob by path.
func (h *history) entries(env string, args ...string) map[string]string {
	cmd := repotest.Command(h.job.Dir, args...)
	cmd.Env = append(cmd.Env, env)
	entries := map[string]string{}
	for line := range strings.Lines(string(must(cmd.Output()))) {
		about, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries[name] = strings.TrimSuffix(strings.Replace(about, " blob", "", 1), " 0")
	}
	return entries
}

// added is what git add would make of the whole working tree, on top of HEAD.
func (h *history) added() map[string]string {
	index := "GIT_INDEX_FILE=" + filepath.Join(h.t.TempDir(), "index")
	h.entries(index, "read-tree", "HEAD")
	h.entries(index, "add", "--all", "--force", "--", ".", ":!.ultraplan")
	return h.entries(index, "ls-files", "--stage")
}

var usersLine = regexp.MustCompile(`mine\d+\b`)

func (h *history) commits() {
	h.tickAll()
	request := work.Request{PerStep: h.random.IntN(4) == 0}
	proposal, err := h.propose(request)
	if errors.As(err, new(*work.Entangled)) {
		request.WholeFiles = true
		proposal, err = h.propose(request)
	}
	if err == nil && len(proposal.Offer()) > 0 && h.random.IntN(2) == 0 {
		request.With = slices.DeleteFunc(proposal.Offer(), func(name string) bool { return strings.HasPrefix(name, "note") })
		proposal, err = h.propose(request)
	}
	h.tell("commit %+v: %v", request, err)
	if err != nil {
		h.expect(err, "nothing to commit")
		return
	}
	files, added, parent := h.files(), h.added(), h.git("rev-parse", "HEAD")
	before, index := h.entries("A=", "ls-tree", "-r", "HEAD"), h.entries("A=", "ls-files", "--stage")
	must(h.Commit(proposal))
	h.tell("  %s; %s", proposal.Standing(), proposal.Warning())
	after, indexAfter := h.entries("A=", "ls-tree", "-r", "HEAD"), h.entries("A=", "ls-files", "--stage")
	if !maps.Equal(files, h.files()) {
		h.t.Error("the commit changed the working tree")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(keysOf(before), keysOf(after), keysOf(index), keysOf(indexAfter))))) {
		switch {
		case before[name] == after[name] && index[name] != indexAfter[name]:
			h.t.Errorf("the index has %q for %s, which was not committed, and had %q", indexAfter[name], name, index[name])
		case before[name] == after[name]:
			continue
		case strings.HasPrefix(name, "note"):
			h.t.Errorf("the user's %s was committed", name)
		case (index[name] == before[name] || index[name] == after[name]) && indexAfter[name] != after[name]:
			h.t.Errorf("the index has %q for %s, and the commit %q", indexAfter[name], name, after[name])
		case after[name] != added[name] && after[name] != "":
			h.checkParted(parent, name, files[name])
		}
	}
	if proposal.Passed() {
		h.checkClone(h.job.Dir, "HEAD")
	}
}

func keysOf(entries map[string]string) []string { return slices.Collect(maps.Keys(entries)) }

// checkParted holds that a file which is not committed as git add would has a reason, and that no hand edit is in it by half.
func (h *history) checkParted(parent, name, working string) {
	committed := h.git("cat-file", "--filters", "HEAD:"+name)
	earlier, _ := repotest.Command(h.job.Dir, "cat-file", "--filters", parent+":"+name).Output()
	executable := must(os.Stat(filepath.Join(h.job.Dir, name))).Mode()&0o100 != 0
	if committed == strings.TrimSpace(working) && !executable && !strings.HasPrefix(h.git("ls-tree", "HEAD", name), "100755") {
		h.t.Errorf("%s has the working file's text, and is not stored as git would", name)
	}
	var in, out []string
	for _, line := range usersLine.FindAllString(working, -1) {
		switch {
		case !slices.Contains(h.since[name], line), slices.Contains(usersLine.FindAllString(string(earlier), -1), line):
		case slices.Contains(usersLine.FindAllString(committed, -1), line):
			in = append(in, line)
		default:
			out = append(out, line)
		}
	}
	if len(in) > 0 && len(out) > 0 {
		h.t.Errorf("of the hand edit of %s, %v is committed and %v is not", name, in, out)
	}
}

func (h *history) checkClone(from, revision string) {
	clone, args := filepath.Join(h.t.TempDir(), "clone"), []string{"clone", "--quiet", "--shared", "--no-checkout", "--template="}
	for pair := range slices.Chunk(h.config, 2) {
		args = append(args, "--config", pair[0]+"="+pair[1])
	}
	repotest.Git(h.t, from, append(args, from, clone)...)
	repotest.Git(h.t, clone, "checkout", "--quiet", repotest.Git(h.t, from, "rev-parse", revision))
	if !passes(clone) {
		h.t.Errorf("%s is called verified, and fails in a fresh clone", revision)
	}
}

// finishes merges a worktree's branch, and removes the worktree whatever came of that.
func (h *history) finishes() {
	if h.origin == "" || h.t.Failed() {
		return
	}
	repotest.Write(h.t, h.origin, repotest.Files{pickOne(h, "d.py", "theirs.py"): pickOne(h, "theirs\n", "import a\n")})
	repotest.Commit(h.t, h.origin, "Go on")
	if h.random.IntN(2) == 0 {
		_ = repotest.Command(h.job.Dir, "commit", "-am", "The rest").Run() // there may be none
	}
	var standing string
	var err error
	h.replacing(func() { _, standing, err = h.Merge(h.t.Context(), "main", h.random.IntN(2) == 0) })
	h.tell("merge: %s %v", standing, err)
	if err != nil {
		h.expect(err, "uncommitted changes", "conflicts with", "verification failed", "unrelated histories", "would be overwritten")
	} else if strings.HasPrefix(standing, "verified") {
		h.checkClone(h.origin, "main")
	}
	tip, s := h.git("rev-parse", "HEAD"), h.journal.State()
	h.close()
	tree := repo.Worktree{Top: h.job.Dir, Root: h.job.Dir, Branch: "plan", Linked: true}
	removal := must(work.PlanRemoval(h.t.Context(), must(repo.At(h.origin)), tree, s, h.job.State))
	committed := h.entries("A=", "ls-tree", "-r", "HEAD")
	for name, entry := range h.added() {
		if content := h.read(name); entry != committed[name] && h.users[content] {
			h.replaced[content] = name
		}
	}
	must(removal.Remove(h.t.Context(), true))
	if repotest.Git(h.t, h.origin, "for-each-ref", "--contains", tip) == "" {
		h.t.Error("the branch's last commit is on no ref")
	}
}

// bringsBack restores each version of the user's that was replaced, after git has dropped all that it can.
func (h *history) bringsBack() {
	h.close()
	in := must(repo.At(cmp.Or(h.origin, h.job.Dir)))
	if len(h.replaced) == 0 {
		return
	}
	repotest.Git(h.t, in.Root, "reflog", "expire", "--expire=now", "--all")
	repotest.Git(h.t, in.Root, "prune", "--expire=now")
	all := must(work.Kept(h.t.Context(), in, h.job.State))
	for content, name := range h.replaced {
		// A version that was moved before it was replaced is kept under its first name.
		at := slices.IndexFunc(all, func(kept checkpoint.Kept) bool {
			found := slices.IndexFunc(kept.Files, func(c checkpoint.Change) bool { return c.Old.ID == checkpoint.Identify([]byte(content)) })
			if found >= 0 {
				name = kept.Files[found].Path
			}
			return found >= 0
		})
		if at < 0 {
			h.t.Errorf("this version of %s is not kept:\n%s", name, content)
			continue
		}
		must(must(work.PlanRestore(h.t.Context(), in, h.job.State, all[at].ID, []string{name})).Restore(h.t.Context()))
		h.is(h.read(name), content)
	}
}
