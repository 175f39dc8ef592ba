//go:build unix

package verify

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/environ"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/code/results"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestACopyReachesDependenciesAndLeavesTheTreeAlone(t *testing.T) {
	t.Run("in a sandbox", func(t *testing.T) { tryCopy(t, true, "true") })
	t.Run("without one", func(t *testing.T) {
		tryCopy(t, false, `echo old > node_modules/dep/index.js; touch .venv/lib/client.py; test "$(.venv/bin/where)" = "$PWD/.venv"`)
	})
}

func tryCopy(t *testing.T, confined bool, more string) {
	dir := repotest.New(t, repotest.Files{".gitignore": "node_modules\n.venv\ntarget\ngen\n", "own/index.js": "new", "added.txt": ""})
	repotest.Write(t, dir, repotest.Files{
		"node_modules/dep/index.js": "dep", "node_modules/.cache/x": "", "target/x": "", "gen/code.txt": "generated",
		".venv/pyvenv.cfg": "", ".venv/lib/python3.12/site-packages/own.pth": dir + "/own\n",
		".venv/bin/where": "#!/bin/sh\necho " + dir + "/.venv\n",
		"abs.sh":          "cd " + dir + " && touch ran\n",
	})
	if err := os.Symlink("../own", filepath.Join(dir, "node_modules/own")); err != nil {
		t.Fatal(err)
	}
	tree, _ := repo.At(dir)
	before := repotest.Snapshot(t, dir)
	env := environ.Env{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "OWN=" + dir + "/own:" + dir + "-other"}
	seen, err := checkpoint.Open(tree, disk.At(t.TempDir())).Look(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCopy(t.Context(), dir, seen, env, confined)
	if err != nil {
		t.Fatal(err)
	}
	err = c.Lay([]sandbox.File{{Path: "own/index.js", Mode: 0o644, Content: []byte("old")}, {Path: "added.txt", Absent: true}})
	if err != nil {
		t.Fatal(err)
	}
	editable := exec.Command("sh", "-c", results.Watch(`site=$(/usr/bin/python3 -m site --user-site); mkdir -p "$site"
		printf '%s\n' `+dir+`/gen 'import __editable___own' > "$site/own.pth"; echo 'MAPPING = {"own": "`+dir+`/own"}' > "$site/__editable___own.py"
		/usr/bin/python3 -c 'import os, sys, __editable___own as finder; copy = os.environ["ULTRAPLAN_COPY"]
assert copy + "/gen" in sys.path and finder.MAPPING["own"] == copy + "/own"'`))
	editable.Dir, editable.Env = c.Root, c.Env(env)
	if output, err := editable.CombinedOutput(); err != nil {
		t.Errorf("an editable install leads to the tree: %v:\n%s", err, output)
	}
	cmd := exec.Command("sh", "-exc", c.Relocate(`grep old node_modules/own/index.js `+dir+`/own/index.js; grep dep node_modules/dep/index.js
		sh abs.sh; test -e ran; test ! -e added.txt; test ! -e target; test -f .venv/pyvenv.cfg; grep generated gen/code.txt
		test "$OWN" = "$PWD/own:`+dir+`-other"
		`+more+`
		mkdir -p node_modules/.cache target; echo x > gen/code.txt; rm -r node_modules .venv`))
	cmd.Dir, cmd.Env = c.Root, c.Env(env)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	c.Close()
	if _, err := os.Stat(c.Root); err == nil || !maps.Equal(repotest.Snapshot(t, dir), before) {
		t.Error("the copy is still there, or the tree has changed")
	}
}

func TestNoWayLeadsFromACopyToTheTree(t *testing.T) {
	dir := repotest.New(t, repotest.Files{"a.txt": ""})
	home, name := filepath.Dir(dir), filepath.Base(dir)
	repotest.Write(t, home, repotest.Files{"outer.sh": "cd " + dir + "\n", "other.sh": "cd " + dir + "-other\n"})
	if err := os.Symlink(dir, filepath.Join(home, "link")); err != nil {
		t.Fatal(err)
	}
	for command, escapes := range map[string]bool{"cd ~/link": true, "sh $HOME/outer.sh": true, "sh ~/other.sh": false, "cd ~/" + name: false} {
		if err := changeOf(files{}, files{}, command).Escape(dir, home, false); (err != nil) != escapes {
			t.Errorf("%s gives %v", command, err)
		}
	}

	tree, _ := repo.At(dir)
	seen, err := checkpoint.Open(tree, disk.At(t.TempDir())).Look(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	env := environ.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	c, err := NewCopy(t.Context(), dir, seen, env, false)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if got := c.Relocate("~/" + name + " ${HOME}/" + name + "/a"); got != c.Root+" "+c.Root+"/a" {
		t.Errorf("from the home, the tree is %s", got)
	}
	cmd := exec.Command("sh", "-ec", "cd; test -f other.sh; cd "+name+"; touch ran; pwd -P")
	cmd.Env = c.Env(env)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(strings.TrimSpace(string(output)), c.Root) {
		t.Errorf("%v: %s", err, output)
	}
}
