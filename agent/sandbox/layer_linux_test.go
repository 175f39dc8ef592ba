package sandbox_test

import (
	"io/fs"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/sys/repo/repotest"
)

func TestALayerNeverChangesTheTree(t *testing.T) {
	t.Parallel()
	agenttest.AlsoUnprivileged(t)
	s := newSite(t, repotest.Files{"a.txt": "new", "sub/added.txt": "", "sub/kept.txt": "", "was-file/x": "", "was-folder": "", ".vscode/tasks.json": "new"})
	repotest.Write(t, s.tree, repotest.Files{".env": planted, "node_modules/x/index.js": ""})
	s.open().needOverlays()
	before := s.outside(snapshot)
	box, err := s.box.Layered(t.Context(), []sandbox.File{
		{Path: "was-file/x", Absent: true},
		{Path: "was-folder", Absent: true},
		{Path: "sub/added.txt", Absent: true},
		{Path: "a.txt", Mode: 0o644, Content: []byte("old")},
		{Path: ".vscode/tasks.json", Mode: 0o644, Content: []byte("old")},
		{Path: "was-file", Mode: 0o644},
		{Path: "was-folder/run.sh", Mode: 0o755, Content: []byte("#!/bin/sh\n")},
		{Path: "link", Mode: fs.ModeSymlink, Content: []byte("a.txt")},
	})
	s.must(err)
	defer box.Close()
	over := *s
	over.box = box
	over.passes("set -e; for f in link .vscode/tasks.json; do grep -q old $f; done; was-folder/run.sh; test -f was-file")
	over.passes("test $(ls sub) = kept.txt && rm -r sub node_modules && echo more >> a.txt")
	over.passes("test ! -e sub && grep -q oldmore a.txt && git status")
	over.fails("holds .env", "a hidden file")
	over.fails("touch .git/x", "to write")
	s.passes("grep -q new a.txt")
	if after := s.outside(snapshot); after != before {
		t.Errorf("the tree went from\n%s\nto\n%s", before, after)
	}
	if _, err := s.box.Layered(t.Context(), []sandbox.File{{Path: "../x"}}); err == nil {
		t.Error("a file was laid outside the tree")
	}
}

func TestALayerShowsASecretFileThatACommandMade(t *testing.T) {
	t.Parallel()
	s := newSite(t, repotest.Files{"main.c": ""})
	s.open().needOverlays()
	s.passes("echo MODE=test > .env")
	box, err := s.box.Layered(t.Context(), nil)
	s.must(err)
	defer box.Close()
	over := *s
	over.box = box
	over.passes("grep -q MODE=test .env")
}

func TestCachesStartWarmAndStayAsTheyWere(t *testing.T) {
	t.Parallel()
	agenttest.AlsoUnprivileged(t)
	s := newSite(t, repotest.Files{"main.c": ""})
	repotest.Write(t, s.home, repotest.Files{".cache/go-build/00/a": "warm", ".cargo/registry/x": "warm"})
	s.open().needOverlays()
	s.passes("cd; grep -q warm .cache/go-build/00/a && mkdir .cache/other && echo changed | tee .cache/go-build/00/a .cargo/registry/x .npm/log")
	s.passes("cd; grep -q changed .cache/go-build/00/a && test -d .cache/other")
	s.outside("cd; grep -q warm .cache/go-build/00/a; grep -q warm .cargo/registry/x; test ! -e .cache/other; test ! -e .npm")
}

func TestWithoutOverlaysBuildCachesStartEmpty(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"an older bubblewrap":    `test "$1" = --version && { echo bubblewrap 0.9.0; exit; }`,
		"a kernel that has none": `case "$*" in *--overlay*) echo "bwrap: Can't make overlay mount" >&2; exit 1;; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, repotest.Files{"main.c": ""})
			repotest.Write(t, s.home, repotest.Files{".cache/go-build/00/a": "warm", ".cargo/registry/x": "warm"})
			s.bubblewrap(script).open()
			s.passes("cd; test ! -e .cache/go-build/00 && touch .cache/go-build/new && grep -q warm .cargo/registry/x")
			s.fails("touch ~/.cargo/registry/x", "to write")
			if s.box.Abilities().Overlays {
				t.Error("it claims to have overlays")
			}
		})
	}
}

func TestToolchainsInTheHomeWork(t *testing.T) { underEach(t, toolchainsInTheHomeWork) }

func toolchainsInTheHomeWork(t *testing.T) {
	s := newSite(t, repotest.Files{"main.c": ""})
	const tool = "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/data\"\n"
	repotest.Write(t, s.home, repotest.Files{
		"opt/one-1.2/bin/one": tool, "opt/one-1.2/lib/data": "", "apps/two/bin/two": tool, "apps/two/lib/data": "",
		".cache/tools/three/bin/three": tool, ".cache/tools/three/lib/data": "", "extra/data": "",
		".local/lib/x": "", ".local/share/keyrings/login": planted, ".fly/bin/fly": "#!/bin/sh\n", ".fly/config.yml": planted,
		".ssh/config": planted, ".virtualenvs/shop/pyvenv.cfg": "", ".local/state/mise/trusted-configs/shop": "",
	})
	s.outside("ln -s ~/.ssh bin; cd; ln -s opt/one-1.2 current; mkdir .local/bin; ln -s ../../apps/two/bin/two .local/bin/two")
	// The wrapper of a snap fails without privilege.
	snaps := outsideTmp(t) + "/snap"
	repotest.Write(t, snaps, repotest.Files{"bin/go": "#!/bin/sh\nexit 1\n", "go/current/bin/go": "#!/bin/sh\n"})
	path := "PATH=" + s.tree + "/bin:" + snaps + "/bin:"
	for _, dir := range []string{"current/bin", ".local/bin", ".cache/tools/three/bin", ".fly/bin"} {
		path += s.home + "/" + dir + ":"
	}
	s.spec.Env = s.spec.Env.With(path + "/usr/bin:/bin")
	s.spec.Readable = []string{s.home + "/extra", snaps}
	s.open()
	s.passes("one && two && three && fly && cat ~/extra/data")
	s.eachFails(`cat ~/"$1"`, "a hidden file", ".local/share/keyrings/login", ".fly/config.yml", ".ssh/config")
	s.fails("touch ~/opt/one-1.2/bin/one", "to write")
	s.run("mv ~/.cache/tools ~/.cache/moved")
	s.passes("three && cat ~/.virtualenvs/shop/pyvenv.cfg ~/.local/state/mise/trusted-configs/shop && go")
}

func TestBuildCachesOutlastABox(t *testing.T) { underEach(t, buildCachesOutlastABox) }

func buildCachesOutlastABox(t *testing.T) {
	s := newSite(t, repotest.Files{"main.c": ""})
	repotest.Write(t, s.home, repotest.Files{".cache/go-build/00/a": "warm"})
	const built = `"${GOCACHE:-$HOME/.cache/go-build}/built"`
	s.spec.Project = "shop"
	s.open().passes("touch " + built)
	s.box.Close()
	s.open().passes("test -e " + built)
	s.spec.Project = "another"
	s.open().passes("test ! -e " + built)
	s.outside("test ! -e " + built)
}

func TestABubblewrapOf2022ForbidsNamespacesToo(t *testing.T) {
	t.Parallel()
	agenttest.AlsoUnprivileged(t)
	s := newSite(t, repotest.Files{"main.c": ""})
	s.bubblewrap(`case "$*" in --version) echo bubblewrap 0.6.1; exit;; *--disable-userns*|*--overlay*) exit 1;; esac`).open()
	s.fails("unshare --user true", "a user namespace")
	s.passes("python3 -c 'import threading, subprocess; threading.Thread().start(); subprocess.run(\"true\", check=True)'")
}

func TestACopyOfAWorktreeSeesTheMainCheckoutsEnvironment(t *testing.T) {
	t.Parallel()
	s := newSite(t, repotest.Files{"main.c": "", ".venv/pyvenv.cfg": ""})
	repotest.Write(t, s.home, repotest.Files{"copy/main.c": ""})
	s.spec.Tree, s.spec.Project = s.home+"/copy", s.tree
	s.open().passes("cat " + s.tree + "/.venv/pyvenv.cfg && ! cat " + s.tree + "/main.c")
}
