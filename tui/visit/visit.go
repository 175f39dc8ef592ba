// Package visit shows a plan that another process has open. The visitor lends its terminal
// to that process, by files in the user's own state folder: there is no socket and no port.
package visit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/gofrs/flock"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
)

// The files of a visit are named by the visitor's process id and one of these.
const (
	requestFile = ".visit" // until the host has taken it
	visitorLock = ".visitor"
	hostLock    = ".host"
	endFile     = ".end"
)

const (
	poll       = 50 * time.Millisecond
	answerWait = 10 * time.Second
)

// request is a visitor's terminal and environment.
type request struct {
	Terminal string
	Env      []string
}

// End is how a visit ended.
type End struct {
	Quit  bool   // the user wants their shell back, and not the board
	Say   string // on the board
	Error string
}

// HostStopped is the end of a visit whose host has closed the plan.
var HostStopped = End{Say: "That plan's process has stopped. Everything was saved."}

// Make lends the terminal of standard input to the process that serves a folder, and waits until it is
// given back. served reports whether that process still takes visits.
func Make(ctx context.Context, folder disk.Folder, served func() bool) (End, error) {
	path, err := terminalPath()
	if err != nil {
		return End{}, err
	}
	modes, err := term.GetState(os.Stdin.Fd())
	if err != nil {
		return End{}, err
	}
	id := strconv.Itoa(os.Getpid())
	here := flock.New(folder.Path(id + visitorLock))
	if err := here.Lock(); err != nil {
		return End{}, disk.Explain(here.Path(), err)
	}
	defer here.Close()
	defer forget(folder, id)
	data, _ := json.Marshal(request{Terminal: path, Env: terminalVariables()}) // it has only strings
	if err := errors.Join(folder.Remove(id+endFile), folder.WriteUnsynced(id+requestFile, data)); err != nil {
		return End{}, err
	}
	end, err := await(ctx, folder, id, served)
	if err != nil {
		_ = here.Close() // which tells a host that is still there to stop
		restore(modes)
	}
	return end, err
}

// terminalPath is the device of standard input.
func terminalPath() (string, error) {
	own, err := os.Stdin.Stat()
	if err != nil {
		return "", err
	}
	for _, pattern := range []string{"/dev/pts/*", "/dev/tty?*", "/dev/console"} {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && os.SameFile(own, info) {
				return path, nil
			}
		}
	}
	return "", errors.New("this terminal has no name under /dev to give the plan's process")
}

// terminalVariables are those that describe the terminal, the user's editor and their login. No secret is among them.
func terminalVariables() []string {
	return environ.Env(os.Environ()).Only(append([]string{
		"TERM*", "COLOR*", "NO_COLOR", "CLICOLOR*", "TMUX*", "STY", "SSH_TTY", "SSH_CONNECTION", "KITTY_WINDOW_ID", "VTE_VERSION",
		"LANG", "LC_*", "VISUAL", "EDITOR", "PATH", "HOME", "USER", "SHELL", "XDG_*",
	}, environ.LoginVariables...)...)
}

func await(ctx context.Context, folder disk.Folder, id string, served func() bool) (end End, err error) {
	for began := time.Now(); ctx.Err() == nil; time.Sleep(poll) {
		waiting := folder.Exists(id + requestFile)
		// The second look is for a host that took the request just before it stopped.
		if waiting && !served() && folder.Exists(id+requestFile) {
			return HostStopped, nil
		}
		if waiting && time.Since(began) > answerWait {
			return end, errors.New("the plan's process does not answer, and may be suspended")
		}
		if waiting || folder.Locked(id+hostLock) {
			continue
		}
		data, err := folder.Read(id + endFile)
		if errors.Is(err, fs.ErrNotExist) {
			return end, errors.New("the plan's process has died; what it had done is saved")
		}
		if err := errors.Join(err, json.Unmarshal(data, &end)); err != nil || end.Error == "" {
			return end, err
		}
		return end, errors.New(end.Error)
	}
	return end, ctx.Err()
}

// restore does for the terminal what a host that ended well would have.
func restore(modes *term.State) {
	_ = term.Restore(os.Stdin.Fd(), modes) // a terminal that is gone needs nothing
	fmt.Print(ansi.KittyKeyboard(0, 1) + ansi.ResetModifyOtherKeys + ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr +
		ansi.ResetModeBracketedPaste + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor)
}

func forget(folder disk.Folder, id string) {
	for _, ending := range []string{requestFile, visitorLock, hostLock, endFile} {
		_ = folder.Remove(id + ending) // what stays behind is passed over, since nobody locks it
	}
}

// Visit is one that a host has taken. It must be served.
type Visit struct {
	request
	folder disk.Folder
	id     string
	here   *flock.Flock
}

// Take takes the visits that wait in a folder.
func Take(folder disk.Folder) (visits []Visit) {
	entries, _ := os.ReadDir(folder.Path("")) // without the folder there are none
	for _, entry := range entries {
		id, isRequest := strings.CutSuffix(entry.Name(), requestFile)
		if !isRequest {
			continue
		}
		v := Visit{folder: folder, id: id, here: flock.New(folder.Path(id + hostLock))}
		data, _ := folder.Read(entry.Name()) // what cannot be read cannot be parsed
		if json.Unmarshal(data, &v.request) != nil || !v.visitorWaits() || v.here.Lock() != nil {
			forget(folder, id)
			continue
		}
		if folder.Remove(entry.Name()) != nil {
			_ = v.here.Close() // the visitor gives up by itself
			continue
		}
		visits = append(visits, v)
	}
	return visits
}

func (v Visit) visitorWaits() bool { return v.folder.Locked(v.id + visitorLock) }

// Serve calls show with the visitor's terminal and environment, under a context that ends if the
// visitor does, and then gives the terminal back.
func (v Visit) Serve(ctx context.Context, show func(ctx context.Context, terminal *os.File, env []string) End) {
	defer v.here.Close()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	go func() {
		defer leave()
		for ctx.Err() == nil && v.visitorWaits() {
			time.Sleep(2 * poll)
		}
	}()
	var end End
	terminal, err := os.OpenFile(v.Terminal, os.O_RDWR|syscall.O_NOCTTY, 0)
	if err == nil && term.IsTerminal(terminal.Fd()) {
		end = show(ctx, terminal, v.Env)
	} else {
		end.Error = fmt.Sprintf("the plan's process cannot use this terminal (%s)", v.Terminal)
	}
	_ = terminal.Close()                           // it may never have opened
	data, _ := json.Marshal(end)                   // it has only plain fields
	_ = v.folder.WriteUnsynced(v.id+endFile, data) // the visitor then takes this process for dead
	if !v.visitorWaits() {
		forget(v.folder, v.id)
	}
}
