//go:build linux || darwin

package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/environ"
)

func TestSequences(t *testing.T) {
	note := Note{Event: Ended, Subject: "hide\nthe clock", Text: "Complete; verified\a\x1b]52;c;x"}
	const (
		osc9   = "\x1b]9;ultraplan: Complete; verified<U+0007><U+001B>]52;c;x (hide the clock)\a"
		osc777 = "\x1b]777;notify;ultraplan;Complete, verified<U+0007><U+001B>]52,c,x (hide the clock)\a"
	)
	for _, c := range []struct{ style, env, want string }{
		{"", "TERM=xterm-256color", osc9},
		{"auto", "TERM=foot", osc777},
		{"", "TERM=xterm-256color VTE_VERSION=7600", osc777},
		{"osc777", "TERM=xterm-256color", osc777},
		{"", "TERM=screen TMUX=/tmp/socket,1,0", "\x1bPtmux;\x1b" + osc9 + "\x1b\\"},
		{"", "TERM=tmux-256color SSH_TTY=/dev/pts/1", "\x1bPtmux;\x1b" + osc9 + "\x1b\\"},
		{"", "TERM=screen STY=1.pts-0", "\x1bP" + osc9 + "\x1b\\"},
		{"", "TERM=linux", ""},
		{"off", "TERM=foot TMUX=x", ""},
	} {
		if got := (Settings{Terminal: c.style, Env: strings.Fields(c.env)}).Sequence(note); got != c.want {
			t.Errorf("%q with %s gives %q, want %q", c.style, c.env, got, c.want)
		}
	}
}

func TestTheCommandGetsItsTextAsData(t *testing.T) {
	const said = `$(touch ran) ` + "`touch ran`" + ` "; touch ran; '`
	const line = "ultraplan: " + said
	for command, want := range map[string]string{
		`printf %s "$1" > got`: line,
		`cat > got`:            line + "\n",
		`printf '%s %s' "$ULTRAPLAN_EVENT" "$ULTRAPLAN_MESSAGE" > got`: "needed " + line,
		`~/tell`: line,
	} {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, "tell"), []byte("#!/bin/sh\nprintf %s \"$*\" > got\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		settings := Settings{Command: command, Env: environ.Env{"HOME=" + home, "PATH=/usr/bin:/bin"}}
		err := settings.RunCommand(t.Context(), Note{Event: Needed, Text: said})
		got, _ := os.ReadFile(filepath.Join(home, "got"))
		if _, absent := os.Stat(filepath.Join(home, "ran")); err != nil || string(got) != want || absent == nil {
			t.Errorf("%s got %q with %v; the text ran: %v", command, got, err, absent == nil)
		}
	}
}

func TestAFailedCommandIsExplained(t *testing.T) {
	err := Settings{Command: "no-such-program", Env: environ.Env{"HOME=/"}}.RunCommand(t.Context(), Note{})
	if err == nil || !strings.Contains(err.Error(), "no-such-program") || !strings.Contains(err.Error(), "the setting notify") {
		t.Errorf("got %v", err)
	}
}
