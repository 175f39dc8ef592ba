package repo

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

func TestPlainGitSpringsTheTrap(t *testing.T) {
	t.Parallel()
	trap := repotest.Hostile(t)
	var printed []byte
	for _, command := range []string{"status", "diff main.go", "log -p -- .env api", "blame README.md", "blame go.mod"} {
		out, _ := repotest.Command(trap.Root, strings.Fields(command)...).Output() // the process filter fails
		printed = append(printed, out...)
	}
	for _, marker := range []string{"fsmonitor", "clean", "odd-clean", "process", "textconv", "external-diff", "gpg"} {
		if !slices.Contains(trap.Sprung(), marker) {
			t.Errorf("plain git did not run %s, only %v", marker, trap.Sprung())
		}
	}
	if !strings.Contains(string(printed), repotest.Secret) {
		t.Error("plain git printed no secret")
	}
}

func TestHostileRepository(t *testing.T) {
	trap := repotest.Hostile(t)
	must(t, os.Symlink(".env", filepath.Join(trap.Root, "innocent")))
	blob := repotest.Git(t, trap.Root, "rev-parse", "HEAD:.env")
	before := repotest.Snapshot(t, trap.Root)
	if sprung := trap.Sprung(); len(sprung) > 0 {
		t.Fatalf("sprung by the set-up: %v", sprung)
	}
	t.Setenv("GIT_EXTERNAL_DIFF", trap.Mark("inherited"))
	t.Setenv("GIT_DIR", "/nowhere")
	r, ctx := open(t, trap.Root), t.Context()

	for command, want := range map[string]string{
		"status --short":                   "## main\n M main.go",
		"git log --oneline -2":             "Add settings <U+001B>",
		"log -p":                           "+func clientIP",
		"log -n 1 --format=%an":            "Test",
		"log -p -- *":                      "+module shop",
		"log --oneline --follow main.go":   "Start the project",
		"log --oneline HEAD~1..":           "Add settings",
		"log --oneline -S clientIP":        "Start the project",
		"log -S" + repotest.Secret:         "(no output)",
		"diff":                             "+// An edit.",
		"diff HEAD~1 HEAD -- deploy":       "(no output)",
		"diff --stat HEAD~1...HEAD":        ".mcp.json",
		"diff --cached":                    "(no output)",
		"show":                             "+++ b/.mcp.json",
		"show -s -p":                       "Add settings",
		"show -s --stat":                   "Add settings",
		"show HEAD:.env.example":           "TOKEN=",
		"show HEAD~1:api/util.go":          "func clientIP",
		"blame -L 1,1 main.go":             "package main",
		"blame HEAD -- README.md":          "# shop",
		"ls-files " + trap.Root + "/api":   "api/orders.go\n",
		"ls-files -o --exclude-standard .": "innocent",
	} {
		out, err := r.Git(ctx, strings.Fields(command))
		if err != nil || !strings.Contains(out, want) || strings.Contains(out, repotest.Secret) || strings.Contains(out, "\x1b") {
			t.Errorf("git %s: %v\n%s\nwant %q, and no secret or escape", command, err, out, want)
		}
	}

	for want, commands := range map[string][]string{
		"not available": {
			"commit -am x", "-c core.pager=x log", "grep x", "config -l", "log --output=f", "diff --out=f", "diff --ext-diff", "log --textconv",
			"status -v", "show --remerge-diff", "log -m", "log -p --full-diff", "log -L1,1:.env", "diff --no-index a b", "diff -O" + trap.Outside,
			"blame --cont .env main.go", "blame -S .env main.go", "ls-files -X .env", "log -pOx", "log -", "log --show-signature",
		},
		"cannot take": {"log --format=%G?", "log --pretty=%+GS", "log --format=%(describe)", "log -n1x", "log -S", "blame -L/x/ main.go"},
		"outside":     {"diff ../x main.go", "diff -- " + trap.Outside + " main.go", "blame escape/outside.txt", "show HEAD:../x"},
		"secret":      {"diff .env main.go", "show HEAD:.env", "show HEAD:api/../.ENV", "blame .env.local", "blame innocent", "log -p -- deploy/id_rsa"},
		"no commit":   {"show :.env", "show :0:.env", "show " + blob + ":"},
		"neither":     {"show " + blob, "diff HEAD:go.mod " + blob, "log nope", "diff HEAD.." + blob},
		"--follow":    {"log -p --follow main.go"},
		"one file":    {"blame"},
		"two calls":   {"show HEAD HEAD:main.go"},
		"no git":      {""},
	} {
		for _, command := range commands {
			if out, err := r.Git(ctx, strings.Fields(command)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("git %s: %q, %v; want an error with %q", command, out, err, want)
			}
		}
	}

	files, err := r.Files(ctx)
	if must(t, err); !slices.Contains(files, "lib/lib.go") || slices.Contains(files, ".env.local") {
		t.Errorf("files %q", files)
	}
	c, err := r.Context(ctx)
	if must(t, err); len(c.Commits) != 2 || strings.Contains(c.Commits[0], "\x1b") {
		t.Errorf("commits %q", c.Commits)
	}
	_, err = r.Fingerprint(ctx)
	must(t, err)
	last, err := r.History().LastCommit(ctx, "main.go")
	must(t, err)
	_, err = r.History().FileAt(ctx, last, "main.go")
	must(t, err)
	_, err = r.History().CommitsSince(ctx, last)
	must(t, err)

	if sprung := trap.Sprung(); len(sprung) > 0 {
		t.Errorf("the repository ran %v", sprung)
	}
	if !maps.Equal(before, repotest.Snapshot(t, trap.Root)) {
		t.Error("a file changed")
	}
}

func TestContext(t *testing.T) {
	t.Parallel()
	dir, ctx := repotest.New(t, nil), t.Context()
	read := func(dir string) Context {
		c, err := open(t, dir).Context(ctx)
		must(t, err)
		return c
	}
	if c := read(repotest.Folder(t, nil)); c.Branch != "" {
		t.Errorf("outside git: %+v", c)
	}
	repotest.Write(t, dir, repotest.Files{"é f.txt": "", ".ultraplan/plan.md": ""})
	if c := read(dir); c.Branch != "main" || c.Head != "" || !slices.Equal(c.Status, []string{"?? é f.txt"}) {
		t.Errorf("with no commit: %+v", c)
	}
	var head string
	for _, subject := range strings.Fields("a b c d e f") {
		head = repotest.Commit(t, dir, subject)
	}
	repotest.Git(t, dir, "checkout", "--detach")
	if c := read(dir); c.Branch != "detached@"+head[:7] || c.Head != head || len(c.Commits) != 5 || c.Commits[0] != head[:7]+" f" {
		t.Errorf("detached: %+v", c)
	}
	linked := filepath.Join(t.TempDir(), "side")
	repotest.Git(t, dir, "worktree", "add", linked)
	for i := range maxStatus + 2 {
		repotest.Write(t, linked, repotest.Files{strings.Repeat("x", i+1): ""})
	}
	if c := read(linked); c.Branch != "side" || c.Status[maxStatus] != "... and 2 more" {
		t.Errorf("in a worktree: %+v", c)
	}
}

func TestHistory(t *testing.T) {
	t.Parallel()
	dir, ctx := repotest.New(t, repotest.Files{"a b.md": "old\n"}), t.Context()
	first := repotest.Git(t, dir, "rev-parse", "HEAD")
	repotest.Write(t, dir, repotest.Files{"other": ""})
	repotest.Commit(t, dir, "Other")
	repotest.Write(t, dir, repotest.Files{"a b.md": "new\n", "untracked": ""})
	r := open(t, dir)
	for path, want := range map[string]string{"a b.md": first, dir + "/a b.md": first, "untracked": "", "*.md": ""} {
		if got, err := r.History().LastCommit(ctx, path); got != want || err != nil {
			t.Errorf("last commit of %s: %q, %v", path, got, err)
		}
	}
	if data, err := r.History().FileAt(ctx, first, "a b.md"); string(data) != "old\n" {
		t.Errorf("old content: %q, %v", data, err)
	}
	if _, err := r.History().FileAt(ctx, first, "other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("file that came later: %v", err)
	}
	for commit, want := range map[string]int{first: 1, "HEAD": 0, "": 2} {
		if n, err := r.History().CommitsSince(ctx, commit); n != want || err != nil {
			t.Errorf("commits since %q: %d, %v", commit, n, err)
		}
	}
	for _, unknown := range []string{"--all", strings.Repeat("1", 40)} {
		if _, err := r.History().CommitsSince(ctx, unknown); err == nil {
			t.Errorf("%s was taken for a commit", unknown)
		}
	}
}

func TestToolLimits(t *testing.T) {
	t.Parallel()
	r := open(t, repotest.New(t, repotest.Files{"long": strings.Repeat("a line\n", 100_000)}))
	if out, err := r.Git(t.Context(), []string{"show"}); err != nil || len(out) > maxToolOutput+100 || !strings.Contains(out, "+a line\n[cut at") {
		t.Errorf("long output: %d bytes, %v", len(out), err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Files(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if _, err := open(t, t.TempDir()).Git(t.Context(), []string{"log"}); !errors.Is(err, errNoGit) {
		t.Errorf("outside git: %v", err)
	}
}

func TestOldGitIsRefused(t *testing.T) {
	for banner, ok := range map[string]bool{
		"git version 2.31.0": true, "git version 2.39.5 (Apple Git-154)": true, "git version 3.0.0": true,
		"git version 2.30.9": false, "git version 1.99.0": false, "": false,
	} {
		if err := checkVersion(banner); (err == nil) != ok {
			t.Errorf("%q: %v", banner, err)
		}
	}
}

// Whatever the arguments, each flag that comes out is one whole spelling from the list.
func FuzzGrammar(f *testing.F) {
	f.Add("-n 5 --since=x -Sa -3 HEAD --format %h")
	f.Add("--output=x -pOx --grep --output=y")
	f.Fuzz(func(t *testing.T, line string) {
		for command, g := range grammars {
			flags, words, _ := g.split(strings.Split(line, " "))
			for _, flag := range flags {
				name, value := cutFlag(flag)
				if !slices.Contains(g.switches, flag) && (!slices.Contains(g.valued, name) || !values[name]().MatchString(value)) {
					t.Errorf("%s lets %q through", command, flag)
				}
			}
			if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }) {
				t.Errorf("%s takes a flag for a word: %q", command, words)
			}
		}
	})
}
