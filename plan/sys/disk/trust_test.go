package disk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTrustIsExact(t *testing.T) {
	state, dir := At(t.TempDir()), t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	must(t, NewTrust(state).Record(dir, Approval, "abc"))
	trust := NewTrust(state)
	if !trust.Holds(dir, Approval, "abc") || !trust.Holds(link, Approval, "abc") {
		t.Error("a recorded claim does not hold")
	}
	if trust.Holds(t.TempDir(), Approval, "abc") || trust.Holds(dir, Confirmation, "abc") || trust.Holds(dir, Approval, "abd") {
		t.Error("it holds for another folder, claim or value")
	}
	must(t, trust.Revoke(link, Approval, "abc"))
	if trust.Holds(dir, Approval, "abc") {
		t.Error("a revoked claim holds")
	}
}

func TestUserState(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	// A relative folder would lie in the repository, which could then vouch for itself.
	for xdg, want := range map[string]string{"/state": "/state/ultraplan", "": "/home/u/.local/state/ultraplan", "state": "/home/u/.local/state/ultraplan"} {
		t.Setenv("XDG_STATE_HOME", xdg)
		if state, err := UserState(); err != nil || state.Path("") != want {
			t.Errorf("with %q: %s, %v", xdg, state.Path(""), err)
		}
	}
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("HOME", "")
	if _, err := UserState(); err == nil {
		t.Error("a state folder without a home")
	}
}
