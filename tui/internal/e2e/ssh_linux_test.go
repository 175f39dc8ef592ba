package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ultraplan/tui/internal/termtest"
)

// sshHost is a real sshd, whose one user works in a project. The test listens on
// loopback and starts a daemon for each connection, as inetd would, so it holds
// both ends of every link.
type sshHost struct {
	t        *testing.T
	dir      string
	sshd     string
	listener net.Listener
}

// asTestUser runs a command as the user of a scratch passwd file. It needs no
// privilege, and the machine's own accounts play no part.
const asTestUser = `mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/group" /etc/group &&
exec unshare --user --map-user=1000 --map-group=1000 "$@"`

func newSSHHost(t *testing.T, p *project) *sshHost {
	h := &sshHost{t: t, dir: t.TempDir(), sshd: "/usr/sbin/sshd"}
	var variables []string
	for _, variable := range p.env {
		variables = append(variables, fmt.Sprintf("%q", variable))
	}
	for name, content := range map[string]string{
		"passwd": fmt.Sprintf("tester:*:1000:1000::%s:/bin/sh\n", p.dir),
		"group":  "tester:x:1000:\n",
		"sshd_config": fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nUsePAM no\nStrictModes no\nPidFile none\nSetEnv %[2]s\n",
			h.dir, strings.Join(variables, " ")),
	} {
		must(t, os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o600))
	}
	keygen := func(name string) *exec.Cmd {
		return exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(h.dir, name))
	}
	for _, cmd := range []*exec.Cmd{keygen("host"), keygen("user"), h.daemon("-t")} {
		if out, err := cmd.CombinedOutput(); err != nil {
			giveUp := t.Skipf
			if os.Getenv("CI") != "" {
				giveUp = t.Fatalf
			}
			giveUp("this test needs openssh-server, openssh-client and user namespaces: %v\n%s", err, out)
		}
	}
	var err error
	h.listener, err = net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { h.listener.Close() })
	return h
}

func (h *sshHost) daemon(mode string) *exec.Cmd {
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", asTestUser, h.dir,
		h.sshd, mode, "-E", filepath.Join(h.dir, "log"), "-f", filepath.Join(h.dir, "sshd_config"))
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	return cmd
}

// link is one connection, with the terminal of the user at its far end.
type link struct {
	*termtest.Terminal
	cut  func()
	flow sync.RWMutex // held for writing while the link is stalled
}

// gated passes bytes on only while its link flows.
type gated struct {
	io.Writer
	link *link
}

func (g gated) Write(data []byte) (int, error) {
	g.link.flow.RLock()
	defer g.link.flow.RUnlock()
	return g.Writer.Write(data)
}

// connect runs a command through ssh -t, in a terminal of 80x24.
func (h *sshHost) connect(command string) *link {
	_, port, _ := net.SplitHostPort(h.listener.Addr().String())
	client := exec.Command("ssh", "-t", "-F", "none", "-i", filepath.Join(h.dir, "user"), "-p", port,
		"-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
		"-o", "LogLevel=ERROR", "tester@127.0.0.1", command)
	client.Env = []string{"TERM=xterm-256color"}
	l := &link{Terminal: termtest.Start(h.t, client, termtest.Options{Width: 80, Height: 24})}
	accepted := make(chan net.Conn, 1)
	go func() {
		if conn, err := h.listener.Accept(); err == nil {
			accepted <- conn
		}
	}()
	l.WaitUntil("ssh connects", func() bool { return len(accepted) > 0 })
	conn, daemon := <-accepted, h.daemon("-i")
	in, err := daemon.StdinPipe()
	must(h.t, err)
	out, err := daemon.StdoutPipe()
	must(h.t, err)
	must(h.t, daemon.Start())
	go func() { _, _ = io.Copy(gated{in, l}, conn); in.Close() }()
	go func() { _, _ = io.Copy(gated{conn, l}, out) }()
	l.cut = sync.OnceFunc(func() {
		conn.Close()
		in.Close()
		out.Close()
		_ = daemon.Wait() // a daemon that loses its client exits with an error
	})
	h.t.Cleanup(l.cut)
	return l
}

// stall lets nothing pass, and closes nothing, until resume is called.
func (l *link) stall(t *testing.T) (resume func()) {
	l.flow.Lock()
	resume = sync.OnceFunc(l.flow.Unlock)
	t.Cleanup(resume)
	return resume
}

// toggleOverSSH switches off a skill and a rule, and half types a new rule. It
// also returns a test of whether that review's process is still there.
func toggleOverSSH(t *testing.T) (p *project, host *sshHost, first *link, alive func() bool) {
	p = bundleProject(t)
	host = newSSHHost(t, p)
	first = host.connect("echo $$ > pid; exec ultraplan review b")
	first.WaitRow("▸", "[x] csv")
	first.Press("space", "l", "l", "space", "+", "enter")
	first.Type("Bash(make li")
	first.WaitFor("Bash(make li")
	var pid int
	_, err := fmt.Sscan(p.read("pid"), &pid)
	must(t, err)
	return p, host, first, func() bool {
		state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) == nil && !strings.Contains(string(state), ") Z ")
	}
}

func finishOverSSH(t *testing.T, p *project, host *sshHost) {
	again := host.connect("ultraplan review b")
	again.WaitFor("[ ] csv", "[ ] allow Edit(api/**)")
	again.Press("+", "enter")
	again.WaitFor("Bash(make li")
	again.Type("nt)")
	again.Press("enter", "a")
	again.WaitFor("Confirm this bundle?")
	again.Press("y")
	again.WaitFor("Confirmed. Carry it out")
	permissions := p.read("b/permissions.json")
	if p.read("b/skills.json") != "[]\n" || strings.Contains(permissions, "Edit(api/**)") || !strings.Contains(permissions, "Bash(make lint)") {
		t.Errorf("confirmed the skills %s and the permissions %s", p.read("b/skills.json"), permissions)
	}
}

func TestTogglesOutliveACutLink(t *testing.T) {
	t.Parallel()
	p, host, first, alive := toggleOverSSH(t)
	first.cut()
	// The client is gone, so a second terminal does the waiting.
	termtest.Start(t, exec.Command("cat"), termtest.Options{}).WaitUntil("the review ends with its link", func() bool { return !alive() })
	finishOverSSH(t, p, host)
}

func TestTogglesOutliveAStalledLink(t *testing.T) {
	t.Parallel()
	p, host, first, alive := toggleOverSSH(t)
	resume := first.stall(t)
	finishOverSSH(t, p, host)
	if !alive() {
		t.Fatal("the first review has ended, so its link did not stall")
	}
	// What was typed into the stalled link arrives late, and must not undo the newer work.
	first.Type("st)\r")
	resume()
	first.WaitFor("changed elsewhere", "✓ confirmed")
	if out := p.run("review", "b").stdout; !strings.Contains(out, "\nConfirmed.") || strings.Contains(out, "make list") {
		t.Errorf("after the old link came back:\n%s", out)
	}
}
