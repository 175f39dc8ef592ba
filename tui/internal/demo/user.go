package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// scope stands in for a test, so that the demo gets the very isolation that the
// tests have. It has only the methods that setting up a user calls.
type scope struct {
	testing.TB
	cleanups []func()
}

func (*scope) Helper()                  {}
func (*scope) Context() context.Context { return context.Background() }
func (s *scope) Cleanup(f func())       { s.cleanups = append(s.cleanups, f) }
func (s *scope) Skip(why ...any) {
	s.Fatal(fmt.Sprint(why...), "; the demo needs npm to install Claude Code")
}

func (s *scope) Fatal(why ...any) {
	s.close()
	os.Exit(fail(errors.New(fmt.Sprint(why...))))
}

func (s *scope) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// terminalSettings are all that the scratch user inherits: the terminal, and an
// editor by its whole path, since that user's PATH has none.
func terminalSettings() (entries []string) {
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR", "ULTRAPLAN_THEME"} {
		if value := os.Getenv(name); value != "" {
			entries = append(entries, name+"="+value)
		}
	}
	for _, editor := range []string{os.Getenv("VISUAL"), os.Getenv("EDITOR"), "nano", "vi"} {
		program, flags, _ := strings.Cut(editor, " ")
		if path, err := exec.LookPath(program); err == nil {
			return append(entries, fmt.Sprintf("VISUAL=%q %s", path, flags))
		}
	}
	return entries
}
