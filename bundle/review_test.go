package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/sys/disk"
)

// user is one person, with their record of trust and a bundle folder.
type user struct {
	testing.TB
	folder disk.Folder
	trust  disk.Trust
}

func newUser(t testing.TB) user {
	u := user{t, disk.At(t.TempDir()), disk.NewTrust(disk.At(t.TempDir()))}
	u.write(File, sample(t))
	return u
}

func sample(t testing.TB) string {
	data, err := os.ReadFile(filepath.Join("testdata", File))
	must(t, err)
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (u user) write(name, content string) { must(u, u.folder.Write(name, []byte(content))) }

func (u user) read(name string) string {
	u.Helper()
	data, err := u.folder.Read(name)
	must(u, err)
	return string(data)
}

func (u user) open() *Review {
	u.Helper()
	r, err := Open(u.folder, u.trust)
	must(u, err)
	return r
}

func flip(t testing.TB, r *Review, section Section, index int) {
	t.Helper()
	entry, _ := r.Bundle().Entry(Ref{section, index})
	must(t, r.Edit("flip", func(b *Bundle) { b.Switch(entry.Ref, !entry.Enabled) }))
}

func allowed(r *Review) []string {
	grant, _ := r.Grant()
	return grant.Rules.Allow
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestTogglesAreKeptBesideTheBundle(t *testing.T) {
	u := newUser(t)
	flip(t, u.open(), Rules, 0)
	if u.read(File) != sample(t) {
		t.Error("a toggle changed bundle.json")
	}
	must(t, u.open().Confirm())
	if strings.Contains(u.read(File)+u.read("permissions.json"), "Edit(api/**)") {
		t.Error("a rule that is off was written")
	}
	again := u.open()
	if !again.Confirmed() || slices.Contains(allowed(again), "Edit(api/**)") {
		t.Fatalf("confirmed %v, allowing %q", again.Confirmed(), allowed(again))
	}
	flip(t, again, Rules, 0)
	if again.Confirmed() || !slices.Contains(allowed(again), "Edit(api/**)") {
		t.Errorf("after switching it on again: confirmed %v, allowing %q", again.Confirmed(), allowed(again))
	}
}

func TestConfirmWritesEveryFile(t *testing.T) {
	u := newUser(t)
	r := u.open()
	must(t, r.Confirm())
	b := r.Bundle()
	for name, want := range map[string]string{
		"plan.md": b.PlanMarkdown, "expected-outcome.md": b.ExpectedOutcome, "prompt-recommendations.md": b.PromptRecommendations,
	} {
		if got := u.read(name); got != want || got == "" {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	var tools []Tool
	must(t, json.Unmarshal([]byte(u.read("tools.json")), &tools))
	if len(tools) != 1 || tools[0].Name != "orders-db" {
		t.Errorf("tools.json holds %v, want only the tool that is on", tools)
	}
	holds(t, u.read("skills.json"), `"name": "csv"`)
	holds(t, u.read("permissions.json"), `"Bash(go vet && go test > out.txt)"`, `"defaultMode": "bypassPermissions"`)
	holds(t, u.read(File), `"name": "xsv"`, `"enabled": false`, "\n  \"task\"")
}

func TestAnyChangeWithdrawsAConfirmation(t *testing.T) {
	for name, change := range map[string]func(u user){
		"a rule":             func(u user) { u.write(File, strings.Replace(u.read(File), "Edit(api/**)", "Bash", 1)) },
		"the plan":           func(u user) { u.write(File, strings.Replace(u.read(File), "go test ./api/", "make deploy", 1)) },
		"a server's command": func(u user) { u.write(File, strings.Replace(u.read(File), "two words", "other", 1)) },
		"a skill's text":     func(u user) { u.write("skills/csv/SKILL.md", "Do something else.") },
		"a new skill file":   func(u user) { u.write("skills/csv/scripts/run.sh", "true") },
		"a lost skill":       func(u user) { must(u, u.folder.Remove("skills")) },
		"another review":     func(u user) { flip(u, u.open(), Tools, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write("skills/csv/SKILL.md", "Quote every field.")
			r := u.open()
			must(t, r.Confirm())
			if !r.Confirmed() {
				t.Fatal("not confirmed to begin with")
			}
			change(u)
			if r.Confirmed() || u.open().Confirmed() {
				t.Error("still confirmed")
			}
			if err := r.Confirm(); !errors.Is(err, ErrChanged) || u.open().Confirmed() {
				t.Errorf("confirming content that was not seen gave %v", err)
			}
		})
	}
}

func TestAnEarlierConfirmationDoesNotComeBack(t *testing.T) {
	u := newUser(t)
	r := u.open()
	must(t, r.Confirm())
	wide := u.read(File)
	flip(t, r, Rules, 0)
	must(t, r.Confirm())
	u.write(File, wide)
	must(t, u.folder.Remove(togglesFile))
	if u.open().Confirmed() {
		t.Error("the wider bundle counts as confirmed again")
	}
}

func TestACopiedFolderConfirmsAndSwitchesNothing(t *testing.T) {
	author := newUser(t)
	r := author.open()
	must(t, r.Confirm())
	must(t, r.Edit("widen", func(b *Bundle) {
		b.Rules = append(b.Rules, Rule{Text: "Bash", List: Allow, Enabled: true})
		b.Switch(Ref{Rules, 2}, false)
		b.Switch(Ref{Tools, 1}, true)
		b.Skills[0].Dir = "/elsewhere"
	}))
	clone := user{t, disk.At(t.TempDir()), author.trust}
	must(t, os.CopyFS(clone.folder.Path(""), os.DirFS(author.folder.Path(""))))
	got := clone.open()
	grant, _ := got.Grant()
	b := got.Bundle()
	if got.Confirmed() || slices.Contains(grant.Rules.Allow, "Bash") || len(grant.Rules.Deny) != 1 || b.Tools[1].Enabled || b.Skills[0].Dir != "" {
		t.Errorf("confirmed %v, with %+v", got.Confirmed(), b)
	}
	holds(t, got.Notice(), togglesFile)
	holds(t, got.Listing(), "[ ] allow Bash\n")
	must(t, got.Confirm())
	if clone.read("toggles.old.json") != author.read(togglesFile) {
		t.Error("the foreign toggles were not kept")
	}
}

func TestAHandEditJoinsTheToggles(t *testing.T) {
	u := newUser(t)
	r := u.open()
	flip(t, r, Rules, 0)
	flip(t, r, Skills, 0)
	u.write(File, strings.NewReplacer(`["Bash(rm:*)"]`, `["Bash(sudo:*)"]`, "Quoting rules", "Escaping rules").Replace(sample(t)))
	if err := r.Edit("stale", func(b *Bundle) { b.Tools = nil }); !errors.Is(err, ErrChanged) {
		t.Errorf("an edit of stale content gave %v", err)
	}
	listing := u.open().Listing()
	holds(t, listing, "[ ] allow Edit(api/**)", "[x] deny  Bash(sudo:*)", "[ ] csv", "Escaping rules", "orders-db")
	if strings.Contains(listing, "Bash(rm:*)") {
		t.Error("a rule that was deleted by hand is back")
	}
}

func TestAnEditedExportIsKept(t *testing.T) {
	u := newUser(t)
	r := u.open()
	must(t, r.Confirm())
	must(t, r.Edit("edit", func(b *Bundle) { b.ExpectedOutcome = "More." }))
	u.write("plan.md", "My notes.")
	must(t, r.Confirm())
	if u.read("plan.old.md") != "My notes." || u.folder.Exists("expected-outcome.old.md") {
		t.Error("want a copy of the edited file, and of no other")
	}
	u.write("plan.md", "My second notes.")
	must(t, r.Confirm())
	earlier, _ := filepath.Glob(u.folder.Path("plan.*.old.md"))
	if u.read("plan.old.md") != "My second notes." || len(earlier) != 1 || u.read(filepath.Base(earlier[0])) != "My notes." {
		t.Errorf("a second copy left of the first only %q", earlier)
	}
}

func TestABanHoldsWithoutItsClosingBracket(t *testing.T) {
	r := newUser(t).open()
	must(t, r.Edit("edit", func(b *Bundle) {
		b.Tools = nil
		b.Rules = []Rule{
			{Text: "Bash(rm:*", List: Deny, Enabled: true},
			{Text: "WebFetch", List: Deny, Enabled: true},
			{Text: "Bash(mv:*", List: Allow, Enabled: true},
		}
	}))
	grant, _ := r.Grant()
	if !slices.Equal(grant.Rules.Deny, []string{"Bash(rm:*)", "WebFetch"}) || slices.Contains(grant.Rules.Allow, "Bash(mv:*)") {
		t.Errorf("the rules are %+v", grant.Rules)
	}
}

func TestUndo(t *testing.T) {
	u := newUser(t)
	r := u.open()
	before := r.Listing()
	must(t, r.Edit("first", func(b *Bundle) { b.Delete(Ref{Tools, 0}) }))
	must(t, r.Edit("second", func(b *Bundle) { b.Delete(Ref{Unapplied, 0}) }))
	for _, want := range []string{"second", "first", ""} {
		if what, err := r.Undo(); what != want || err != nil {
			t.Errorf("undid %q, %v; want %q", what, err, want)
		}
	}
	if got := u.open().Listing(); got != before {
		t.Errorf("after undoing all:\n%s", got)
	}
}

func TestAFailedSaveChangesNothing(t *testing.T) {
	u := newUser(t)
	blocked := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocked, nil, 0o600))
	u.trust = disk.NewTrust(disk.At(blocked))
	r := u.open()
	if err := r.Edit("delete", func(b *Bundle) { b.Rules = nil }); err == nil || len(r.Bundle().Rules) != 3 {
		t.Errorf("got %v, and %d rules", err, len(r.Bundle().Rules))
	}
}

func TestNoBundleIsOverwritten(t *testing.T) {
	u := newUser(t)
	if _, err := Create(u.folder, u.trust, Bundle{Task: "other"}); !errors.Is(err, fs.ErrExist) || u.read(File) != sample(t) {
		t.Errorf("creating over a bundle gave %v", err)
	}
	for _, want := range []string{"x-y", "x-y-2", "x-y-3"} {
		if name, err := Reserve(u.folder, "../X y"); name != want || err != nil {
			t.Errorf("reserved %q, %v; want %q", name, err, want)
		}
	}
}

func TestAConfirmationCutOffBetweenFilesLosesNoRule(t *testing.T) {
	u := newUser(t)
	r := u.open()
	flip(t, r, Rules, 0)
	u.write(File, string(encode(r.Bundle().published(Bundle{}).document())))
	again := u.open()
	if holds(t, again.Listing(), "[ ] allow Edit(api/**)"); again.Confirmed() {
		t.Error("it counts as confirmed")
	}
}

// Whatever was done, a review that is opened afresh shows the same, and is confirmed alike.
func TestAReviewCanEndAtAnyMoment(t *testing.T) {
	u := newUser(t)
	r, random := u.open(), rand.New(rand.NewPCG(5, 8))
	for step := range 120 {
		entries := r.Bundle().Entries(Section(random.IntN(3)))
		var err error
		switch action := random.IntN(7); {
		case action == 0:
			if err = r.Confirm(); !r.Confirmed() {
				t.Fatalf("step %d: not confirmed", step)
			}
		case action == 1:
			_, err = r.Undo()
		case action == 2 || len(entries) == 0:
			rule := Rule{Text: fmt.Sprintf("Bash(job%d)", random.IntN(3)), List: lists[random.IntN(3)], Enabled: true}
			err = r.Edit("add", func(b *Bundle) { b.Rules = append(b.Rules, rule) })
		case action == 3:
			err = r.Edit("delete", func(b *Bundle) { b.Delete(entries[0].Ref) })
		default:
			at := entries[random.IntN(len(entries))]
			flip(t, r, at.Section, at.Index)
		}
		must(t, err)
		if again := u.open(); again.Listing() != r.Listing() || again.Confirmed() != r.Confirmed() || again.Notice() != "" {
			t.Fatalf("step %d: %s\n%s\nwant\n%s", step, again.Notice(), again.Listing(), r.Listing())
		}
	}
}
