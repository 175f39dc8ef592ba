package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/sys/repo/repotest"
)

func TestOnlyTheTreeCanBeWritten(t *testing.T) {
	underEach(t, onlyTheTreeCanBeWritten)
	agenttest.AlsoUnprivileged(t)
}

func onlyTheTreeCanBeWritten(t *testing.T) {
	s := newSite(t, repotest.Files{
		"main.c": "", ".vscode/tasks.json": "{}", "web/.mcp.json": "{}", "hooks/pre-commit": "", "config/prod/db.yml": "",
		"shared/settings.json": "{}", "tools/bin/lint": "", "a.lock": "",
	})
	s.outside("mkdir .ultraplan ../sibling; touch .ultraplan/plan.md; git config core.hooksPath hooks; ln -s shared .claude")
	s.deny("Edit(config/prod/**)", "Edit(*.lock)")
	s.spec.Env = s.spec.Env.With("PATH=" + s.tree + "/tools/bin:/usr/bin:/bin")
	s.open()
	before := s.outside(snapshot)
	s.eachFails(`echo x >> "$1"`, "to write",
		"/etc/new", ".git/hooks/pre-commit", ".git/config", ".git/commondir",
		".ultraplan/plan.md", ".ultraplan/new", ".vscode/tasks.json", "web/.mcp.json", "hooks/pre-commit", "config/prod/db.yml",
		"config/prod/new", "a.lock", ".claude/settings.json", "shared/settings.json", "tools/bin/git")
	if s.underRuntime() {
		// What is written in a hidden folder vanishes.
		s.run("echo x | tee ../sibling ../new ~/.bashrc")
		s.outside("test ! -e ../new; test ! -e ~/.bashrc")
	} else {
		s.eachFails(`echo x >> "$1"`, "to write", "../sibling", "../new", "~/.bashrc", "/run/new")
	}
	s.eachFails(`mv "$1" old`, "to move or delete", ".git", ".ultraplan", "a.lock", "config", "web", "tools")
	s.fails("git tag v1", "to write in .git")
	s.fails("unshare --user true", "a user namespace")
	if after := s.outside(snapshot); after != before {
		t.Errorf("the tree went from\n%s\nto\n%s", before, after)
	}
	s.passes("echo x > main.c && mkdir -p new/deep && mv main.c config/ && echo kept > $TMPDIR/note && git status && git diff && git log")
	s.passes("grep -q kept $TMPDIR/note && test -f config/main.c && grep -q '^CapEff:\\s*0*$' /proc/self/status")
	s.outside("test -f config/main.c && test ! -e /tmp/note")
}

func TestSecretsAreHidden(t *testing.T) {
	underEach(t, secretsAreHidden)
	agenttest.AlsoUnprivileged(t)
}

func secretsAreHidden(t *testing.T) {
	s := newSite(t, repotest.Files{".gitignore": "deploy\nnode_modules\n", ".env.example": "", "testdata/test.key": "", "private/notes.txt": planted})
	added, elsewhere := outsideTmp(t), outsideTmp(t)
	repotest.Write(t, s.home, repotest.Files{
		".ssh/id_ed25519": planted, ".cargo/credentials.toml": planted, ".cargo/bin/cargo": "#!/bin/sh\n", ".cache/huggingface/token": planted,
		".config/git/credentials": planted, "src/other/main.c": planted, ".gitconfig": "[user]\nname = Test\n",
	})
	repotest.Write(t, s.tree, repotest.Files{
		".env": planted, "deploy/server.pem": planted, "locked/.env": planted, "values.txt": planted, "node_modules/x/ca.pem": "",
	})
	repotest.Write(t, added, repotest.Files{".env": planted, "lib.c": ""})
	repotest.Write(t, elsewhere, repotest.Files{"token.txt": planted, "open.txt": ""})
	s.outside("ln -s values.txt prod.env; ln -s ~/.ssh/id_ed25519 shortcut; chmod 100 locked")
	s.deny("Read(./private/**)", "Read(/"+elsewhere+"/*ken.txt)")
	s.spec.Added, s.spec.Readable = []string{added}, []string{elsewhere}
	s.spec.Env = s.spec.Env.With("PATH=" + s.home + "/.cargo/bin:" + s.home + ":/usr/bin:/bin")
	s.open()
	s.eachFails(`holds "$1"`, "a hidden file",
		"~/.ssh/id_ed25519", "~/.cargo/credentials.toml", "~/.cache/huggingface/token", "~/.config/git/credentials", "../other/main.c",
		".env", "deploy/server.pem", "locked/.env", "values.txt", "private/notes.txt", elsewhere+"/token.txt")
	s.fails("holds "+added+"/.env", "")
	s.fails("holds prod.env || cat shortcut || cat /proc/1/root$HOME/.ssh/id_ed25519", "")
	s.fails("mv deploy node_modules/", "to move or delete")
	s.passes("cat .env.example testdata/test.key node_modules/x/ca.pem " + added + "/lib.c " + elsewhere + "/open.txt && cargo && git config user.name")

	// A secret that the user adds later is hidden too. One that a command makes is its own.
	repotest.Write(t, s.tree, repotest.Files{"testdata/.env.local": planted})
	s.fails("holds testdata/.env.local", "a hidden file")
	s.passes("echo made > testdata/made.pem")
	s.passes("grep -q made testdata/made.pem && echo " + planted + " > .env.$((1+1))")
	s.fails("holds .env.2", "a hidden file") // as one that the user saves during a command
}

func TestOnlyAPrivateLoopbackCanBeReached(t *testing.T) {
	underEach(t, onlyAPrivateLoopbackCanBeReached)
	agenttest.AlsoUnprivileged(t)
}

func onlyAPrivateLoopbackCanBeReached(t *testing.T) {
	agenttest.NeedOwnNetwork(t)
	s := newSite(t, repotest.Files{"main.c": ""})
	shown := outsideTmp(t)
	s.spec.Readable = []string{shown}
	listen := func(network, address string) net.Addr {
		listener, err := net.Listen(network, address)
		s.must(err)
		t.Cleanup(func() { listener.Close() })
		return listener.Addr()
	}
	connect := func(family, address string) string {
		return fmt.Sprintf(`python3 -c 'import socket; socket.socket(socket.%s).connect(%s)'`, family, address)
	}
	unix := func(path string) string { return connect("AF_UNIX", fmt.Sprintf("%q", listen("unix", path))) }
	abstract := listen("unix", "@"+shown).String()
	closed := []string{
		connect("AF_INET", fmt.Sprintf(`("127.0.0.1", %d)`, listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port)),
		connect("AF_UNIX", `"\0`+abstract[1:]+`"`),
		unix(s.home + "/agent.sock"),
		unix(s.tree + "/database.sock"),
	}
	if s.open().box.Abilities().ClosesSockets {
		closed = append(closed, unix(shown+"/daemon.sock"))
	}
	for _, script := range closed {
		s.outside(script)
		s.fails(script, "")
	}
	s.fails(closed[0], "a server on this machine")
	s.passes(`python3 -c '
import socket
for family, address in (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, "/tmp/own.sock"), (socket.AF_UNIX, "own.sock"):
    server = socket.socket(family); server.bind(address); server.listen()
    socket.socket(family).connect(server.getsockname())
assert [name for _, name in socket.if_nameindex() if not name.endswith("0")] == ["lo"]'`)
}

func TestCreatedControlFilesAreReported(t *testing.T) { underEach(t, createdControlFilesAreReported) }

func createdControlFilesAreReported(t *testing.T) {
	s := newSite(t, repotest.Files{"web/main.js": "", ".vscode/tasks.json": "", "a/x": "", "b/x": ""})
	s.outside("ln -s a .idea; git config core.hooksPath hooks")
	s.deny("Edit(*.lock)")
	s.open()
	for _, c := range []struct{ script, want string }{
		{"touch web/new.js made.pem", ""},
		{"mkdir -p web/.claude && echo {} > web/.claude/settings.json && touch -d 2001-01-01 web", "web/.claude"},
		{"git init -q inner; touch .mcp.json; exit 1", ".mcp.json inner/.git"},
		{"touch new.lock; mkdir hooks", "hooks new.lock"},
		{"ln -sfn b .idea", ".idea b"},
		{"true", ""},
	} {
		if result, _ := s.run(c.script); !slices.Equal(result.Created, strings.Fields(c.want)) {
			t.Errorf("%s: created %q, want %q", c.script, result.Created, c.want)
		}
	}
	s.fails("touch web/.claude/settings.json", "to write")
}

// cancelling ends a context at the first output.
type cancelling struct{ cancel func() }

func (c cancelling) Write(data []byte) (int, error) {
	c.cancel()
	return len(data), nil
}

func TestNothingOutlivesACommand(t *testing.T) { underEach(t, nothingOutlivesACommand) }

func nothingOutlivesACommand(t *testing.T) {
	s := newSite(t, repotest.Files{"lock": ""}).open()
	const daemon = "exec 9< lock; flock 9; setsid sleep 600 > /dev/null 2>&1 & "
	if result, _ := s.run(daemon + "exit 7"); result.ExitCode != 7 {
		t.Errorf("exit code %d, want 7", result.ExitCode)
	}
	s.outside("flock -n lock true")
	if result, _ := s.run("kill -9 $$"); result.ExitCode != 137 {
		t.Errorf("exit code %d, want 137", result.ExitCode)
	}
	ctx, cancel := context.WithCancel(t.Context())
	command := sandbox.Command{Argv: []string{"/bin/bash", "-c", daemon + "kill -STOP 1; echo up; wait"}, Env: s.spec.Env}
	if _, err := s.box.Run(ctx, command, cancelling{cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled command gave %v", err)
	}
	s.outside("flock -n lock true")
	s.box.Close()
	if left, _ := os.ReadDir(s.home + "/.cache/ultraplan/sandbox"); len(left) > 0 {
		t.Errorf("Close left %v", left)
	}
}

func TestWhatAKilledProgramLeftIsRemoved(t *testing.T) {
	t.Parallel()
	s := newSite(t, repotest.Files{"main.c": ""}).open()
	s.passes("touch /tmp/note")
	s.outside("cd ~/.cache/ultraplan/sandbox; mkdir -p left/1/work; touch left/lock; chmod 0 left/1/work; touch -d yesterday *")
	_, err := sandbox.Probe(t.Context(), s.spec)
	s.must(err)
	s.outside("test ! -e ~/.cache/ultraplan/sandbox/left")
	s.passes("test -e /tmp/note")
}

func TestASandboxThatCannotStartRunsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, repotest.Files{"bin/bwrap": "#!/bin/sh\ntouch ran\n"})
	newSite(t, repotest.Files{"main.c": ""}).open()
	unavailable := func(err error, want string) {
		t.Helper()
		if _, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it unavailable with %q", err, want)
		}
	}
	probe := func(spec sandbox.Spec, entries ...string) error {
		spec.Env = spec.Env.With(entries...)
		_, err := sandbox.Probe(t.Context(), spec)
		return err
	}
	unavailable(probe(s.spec, "PATH="+s.tree+"/bin"), "bwrap is not on PATH; install the package bubblewrap")
	unavailable(probe(s.spec, "HOME="+s.tree), "holds your home folder")

	s.bubblewrap(`test -e ~/broken && { echo "bwrap: out of order" >&2; exit 1; }`).open()
	s.outside("touch ~/broken")
	_, err := s.box.Run(t.Context(), sandbox.Command{Argv: []string{"/bin/touch", "ran"}, Env: s.spec.Env}, io.Discard)
	unavailable(err, "bwrap: out of order")
	s.outside("test ! -e ran")
}

// bubblewrap puts a script on PATH that goes on to the real program unless it exits.
func (s *site) bubblewrap(script string) *site {
	dir := filepath.Join(s.home, "wrapper")
	s.outside("mkdir " + dir + "; cat > " + dir + "/bwrap <<'END'\n#!/bin/sh\n" + script + "\nexec " + s.spec.Env.LookPath("bwrap") + ` "$@"` + "\nEND\nchmod +x " + dir + "/bwrap")
	s.spec.Env = s.spec.Env.With("PATH=" + dir + ":" + s.spec.Env.Get("PATH"))
	return s
}

func TestALauncherThatConfinesLessFailsItsProof(t *testing.T) {
	t.Parallel()
	agenttest.NeedOwnNetwork(t)
	// Each of these is bubblewrap, but for the arguments that the script changes.
	for breach, change := range map[string]string{
		"connect to a closed port":    `test "$word" = --unshare-net && continue`,
		"write outside the work tree": `test "$word" = --ro-bind-try && word=--bind-try`,
		"read a hidden file":          `test "${word##*/}" = empty && hide=1 && continue; test -n "$hide" && hide= && set -- "$@" "$word"`,
	} {
		s := newSite(t, repotest.Files{"main.c": ""})
		s.bubblewrap(`for word; do shift; ` + change + `; set -- "$@" "$word"; done`)
		_, err := sandbox.Probe(t.Context(), s.spec)
		if !errors.As(err, new(*sandbox.Unavailable)) || !strings.Contains(err.Error(), "a command could "+breach) {
			t.Errorf("got %v, want a failed proof: %s", err, breach)
		}
	}
	s := newSite(t, repotest.Files{"main.c": ""})
	s.spec.Launcher = sandbox.Runtime
	if _, err := sandbox.Probe(t.Context(), s.spec); err == nil || !strings.Contains(err.Error(), "npm install -g @anthropic-ai/sandbox-runtime") {
		t.Errorf("without srt: %v", err)
	}
	repotest.Write(t, s.home, repotest.Files{"bin/srt": "#!/bin/sh\nshift 3; exec \"$@\"\n"})
	s.spec.Env = s.spec.Env.With("PATH=" + s.home + "/bin:/usr/bin:/bin")
	if _, err := sandbox.Probe(t.Context(), s.spec); err == nil || !strings.Contains(err.Error(), "failed its trial") {
		t.Errorf("with an srt that confines nothing: %v", err)
	}
}

func TestSecretsAreFoundWhereverFoldersMove(t *testing.T) {
	t.Parallel()
	s := newSite(t, repotest.Files{"a/deep/x": "", "b/deep/x": ""}).open()
	s.passes("true")
	for _, c := range []struct{ change, secret string }{
		{"echo " + planted + " > b/deep/.env", "b/deep/.env"},
		{"mv a old; mv b a", "a/deep/.env"},
		{"echo " + planted + " > old/deep/.env", "old/deep/.env"},
		{"rm -r a; mkdir -p a/deep; echo " + planted + " > a/deep/id_rsa", "a/deep/id_rsa"},
		{"seq 20000 | (cd old; xargs touch); echo " + planted + " > a/deep/late.pem", "a/deep/late.pem"},
	} {
		s.outside(c.change)
		s.fails("holds "+c.secret, "a hidden file")
	}
}
