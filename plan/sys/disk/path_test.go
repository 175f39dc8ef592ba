package disk

import "testing"

func TestLocate(t *testing.T) {
	for name, want := range map[string]string{
		"~": "/home/u", "~/a/../b": "/home/u/b", "~other/a": "/repo/~other/a", "a/~/b": "/repo/a/~/b", "/x/./y": "/x/y", "": "/repo",
	} {
		if got := Locate(name, "/repo", "/home/u"); got != want {
			t.Errorf("%q is at %q, want %q", name, got, want)
		}
	}
	if got := FromHome("~/a", ""); got != "~/a" {
		t.Errorf("with no home it is at %q", got)
	}
}
