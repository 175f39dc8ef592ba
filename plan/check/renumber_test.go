package check

import (
	"testing"

	"ultraplan/plan"
	"ultraplan/plan/sys/repo/repotest"
)

func TestRenumberedFollowsTheFilesOfItsBaseline(t *testing.T) {
	const body = "a\nb\nc\nd\n"
	dir := repotest.Folder(t, repotest.Files{"api/util.go": body, "api/router.go": body, "main.go": body})
	r, markdown := open(t, dir), "See `util.go:2`, `api/router.go:2-3` and `main.go:4`.\n"
	baseline := run(t, r, markdown, Options{}).Baseline
	// The namesake would make the first reference ambiguous for a check of the whole tree.
	repotest.Write(t, dir, repotest.Files{"api/util.go": "x\n" + body, "api/router.go": "x\ny\n" + body, "web/util.go": body})
	got, err := Renumbered(t.Context(), r, markdown, baseline)
	if want := "See `util.go:3`, `api/router.go:4-5` and `main.go:4`.\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRenumberedFollowsAnEditedLineOrSaysThatItIsLost(t *testing.T) {
	for after, want := range map[string]string{"x y a b C d e": "See `a.txt:5`.\n", "a b d e": "See `a.txt:3`." + plan.LostNote + "\n", "v w x y z": "See `a.txt:3`." + plan.LostNote + "\n"} {
		dir, markdown := repotest.Folder(t, lines("a b c d e")), "See `a.txt:3`.\n"
		baseline := run(t, open(t, dir), markdown, Options{}).Baseline
		repotest.Write(t, dir, lines(after))
		if got, err := Renumbered(t.Context(), open(t, dir), markdown, baseline); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
