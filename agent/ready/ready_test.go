package ready

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }

func shell(t *testing.T, dir string, env environ.Env, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = env.With("HOME="+t.TempDir(), "PATH=/usr/bin:/bin:"+os.Getenv("PATH"), "GIT_AUTHOR_NAME=T", "GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=T", "GIT_COMMITTER_EMAIL=t@example.com")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func branch(t *testing.T, dir string) (tree, origin *repo.Repo) {
	t.Helper()
	origin, err := repo.At(dir)
	if err == nil {
		tree, err = origin.Brancher().AddWorktree(t.Context(), origin.Root+"-worktrees/plan", "plan")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(origin.Root + "-worktrees") })
	return tree, origin
}

func TestAWorktreeGetsWhatGitDoesNotBring(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		agenttest.Lacks(t, err)
	}
	husky := agenttest.Husky(t)
	inner, library := repotest.New(t, repotest.Files{"inner.c": ""}), repotest.New(t, repotest.Files{"lib.c": ""})
	const add = "git -c protocol.file.allow=always submodule "
	shell(t, library, nil, add+"add "+inner+" inner; git commit -qm Inner")
	dir := repotest.New(t, repotest.Files{".gitignore": ".env*\n*.pem\nnode_modules\n", ".husky/pre-commit": "echo hooked > hooked.txt\n", "api/a": ""})
	shell(t, dir, nil, add+"add "+library+" lib; "+add+`update --init --recursive
		git -C lib commit -q --allow-empty -m "Never pushed"
		git lfs install --local; git lfs track '*.bin'; echo large > data.bin; git add -A; git commit -qm More
		node `+husky+`/bin.js
		mkdir -p node_modules/x; touch .env api/.env.test key.pem node_modules/x/.env .husky/draft`)
	tree, origin := branch(t, dir)
	done, err := Worktree(t.Context(), tree, origin)
	if err != nil || len(done) != 4 || done[0] != "2 submodules" || done[3] != "2 local settings files" {
		t.Fatalf("it brought %q: %v", done, err)
	}
	shell(t, tree.Root, nil, `test -e lib/inner/inner.c; grep -qx large data.bin; test -e .env -a -e api/.env.test
		test ! -e key.pem -a ! -e node_modules -a ! -e .husky/draft; test -z "$(git status --porcelain)"
		test $(git -C lib remote get-url origin) = `+library+`; git commit -q --allow-empty -m Hooked; test -e hooked.txt`)
	shell(t, dir, nil, "test $(git config submodule.lib.url) = "+library)
}

// editable has a package installed with the real pip, in a layout for which setuptools writes a path or else a finder.
func editable(t *testing.T, folder string) string {
	dir := repotest.New(t, repotest.Files{
		"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n[project.scripts]\nshop = 'shop:main'\n", ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
		folder + "shop/__init__.py": "def main(): print(__file__)\n",
	})
	shell(t, dir, nil, `python3 -m venv --without-pip --system-site-packages .venv
		.venv/bin/python -m pip install -q --no-index --no-build-isolation -e .; touch $(echo .venv/lib/python*/site-packages)/money.py`)
	return dir
}

func TestPythonImportsTheWorktreesCode(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs pip")
	}
	t.Parallel()
	for _, folder := range []string{"src/", ""} {
		tree, origin := branch(t, editable(t, folder))
		want := filepath.Join(tree.Root, folder, "shop/__init__.py")
		active := environ.Env{"VIRTUAL_ENV=" + origin.Root + "/.venv"}
		const main = "$VIRTUAL_ENV/bin/shop"
		if got := shell(t, tree.Root, active, main); got == want {
			t.Fatal("the origin's environment is not editable")
		}
		both := Checkouts{Tree: tree.Root, Origin: origin.Root}
		if got := shell(t, tree.Root, both.Env(active), main); got != want {
			t.Errorf("in the origin's environment it imports %s", got)
		}
		for command, borrows := range map[string]bool{
			"pytest": false, "PYTHONPATH=tests pytest": true, "PYTHONPATH=tests:$PYTHONPATH pytest": false, "PYTHONPATH=$PWD/" + folder + " pytest": false,
		} {
			if got := both.Editable([]string{command}, active); (got != "") != borrows {
				t.Errorf("%s misses %q", command, got)
			}
		}
		if _, err := Worktree(t.Context(), tree, origin); err != nil {
			t.Fatal(err)
		}
		if got := shell(t, tree.Root, nil, `. .venv/bin/activate; python -c 'import money'; shop; git status --porcelain`); got != want {
			t.Errorf("in its own environment it imports %s", got)
		}
		if got := both.Editable([]string{"PYTHONPATH=tests pytest"}, active); got != "" {
			t.Errorf("its own environment misses %s", got)
		}
	}
}

func TestAnInnerManifestOrALinkedProgramMayBorrow(t *testing.T) {
	t.Parallel()
	tree, origin := branch(t, repotest.New(t, repotest.Files{"bin/tool": "", "lib/go.mod": ""}))
	both := Checkouts{Tree: tree.Root, Origin: origin.Root, Home: t.TempDir()}
	shell(t, both.Home, nil, "mkdir bin; ln -s "+origin.Root+"/bin/tool bin")
	if got, unused := both.Named([]string{"tool --test"}), both.Named([]string{"make"}); got != origin.Root+"/bin/tool" || unused != "" {
		t.Errorf("it found %q, and %q where the program is not used", got, unused)
	}
	repotest.Write(t, tree.Root, repotest.Files{"api/go.mod": "replace lib => " + origin.Root + "/lib\n"})
	if got := both.Named(nil); got != origin.Root+"/lib" {
		t.Errorf("it found %q, and not the module", got)
	}
}

func TestALinkToTheOriginsPackageIsBorrowing(t *testing.T) {
	t.Parallel()
	tree, origin := branch(t, repotest.New(t, repotest.Files{"packages/api/index.js": ""}))
	shell(t, origin.Root, nil, "mkdir -p node_modules/left-pad node_modules/@shop; ln -s $PWD/node_modules "+tree.Root)
	both := Checkouts{Tree: tree.Root, Origin: origin.Root}
	if got := both.Named(nil); got != "" {
		t.Errorf("the dependency %s counts", got)
	}
	shell(t, origin.Root, nil, "ln -s ../../packages/api node_modules/@shop/api")
	if got := both.Named(nil); got != origin.Root+"/packages/api" {
		t.Errorf("it found %q, and not the package of the workspace", got)
	}
}

func TestTheOriginIsKnownUnderEachSpelling(t *testing.T) {
	home := repotest.Folder(t, repotest.Files{"my shop/src/a": "", "my shop/data/a": "", "my shop/.trees/a/src/a": "", "trees/a/src/a": ""})
	if err := os.Symlink("my shop", home+"/link"); err != nil {
		t.Fatal(err)
	}
	origin := home + "/my shop"
	for _, tree := range []string{home + "/trees/a", origin + "/.trees/a"} {
		both := Checkouts{Tree: tree, Origin: origin, Home: home}
		for command, want := range map[string]string{
			"cd '" + origin + "' && make": origin, "ls ~/link/src": origin + "/src", "ROOT := $(HOME)/link": origin, `cd "${HOME}/link"`: origin,
			"cd src && cd ../..": "", "cat ~/link/data/a": "", "~/link/.venv/bin/pytest": "", "cd " + home + "/trees/a": "",
		} {
			if got := both.Named([]string{command}); got != want {
				t.Errorf("in %s, %s names %q, want %q", tree, command, got, want)
			}
		}
		got := both.Env(environ.Env{"RUBYLIB=/lib:" + origin + "/src", "DB=sqlite:///" + origin + "/src/a", "DATA=" + origin + "/data", "PATH=" + origin + "/bin"})
		want := environ.Env{"RUBYLIB=/lib:" + tree + "/src", "DB=sqlite:///" + tree + "/src/a", "DATA=" + origin + "/data", "PATH=" + tree + "/bin:" + origin + "/bin"}
		if !slices.Equal(got[:4], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMissingProgram(t *testing.T) {
	for _, c := range [][3]string{
		{"pytest -q", "bash: line 1: pytest: command not found", "pytest"},
		{".venv/bin/pytest", "bash: line 1: .venv/bin/pytest: No such file or directory", ".venv/bin/pytest"},
		{"python -m pytest", "/usr/bin/python: No module named pytest", "pytest"},
		{"python -m shop", "/usr/bin/python: No module named shop", ""},
		{"./check.sh", "bash: line 1: ./check.sh: No such file or directory", ""},
		{"cat out.txt", "cat: out.txt: No such file or directory", ""},
		{"npm test", "sh: 1: jset: not found", ""},
	} {
		if got := MissingProgram(c[0], c[1]+"\n"); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestOnlyPortsThatAreNamedAndListenAreSuggested(t *testing.T) {
	dir := t.TempDir()
	repotest.Write(t, dir, repotest.Files{"compose.yaml": "ports:\n  - \"15432:5432\"\n", "go.mod": "require github.com/redis/go-redis v9\n// 3000\n"})
	if got := NamedPorts(dir, "skipped: nothing on localhost:9200", []int{3000, 3306, 6379, 9200, 15432}); !slices.Equal(got, []int{6379, 9200, 15432}) {
		t.Errorf("got %v", got)
	}
}

func TestAWorktreesFilesGoThroughTheirFilter(t *testing.T) {
	dir := repotest.New(t, repotest.Files{".gitattributes": "*.sec filter=wrap\n", "a.sec": "wrapped:hello\n"})
	repotest.Git(t, dir, "config", "filter.wrap.clean", "sed s/^/wrapped:/")
	repotest.Git(t, dir, "config", "filter.wrap.smudge", "sed s/^wrapped://")
	origin, err := repo.At(dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := origin.Brancher().AddWorktree(t.Context(), filepath.Join(repotest.Folder(t, nil), "tree"), "plan")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Worktree(t.Context(), tree, origin); err != nil {
		t.Fatal(err)
	}
	data, _ := tree.ReadFile("a.sec")
	if status := repotest.Git(t, tree.Root, "status", "--porcelain"); string(data) != "hello\n" || status != "" {
		t.Errorf("the file is %q, and the status %q", data, status)
	}
}
