//go:build unix

package checkpoint

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/repo/repotest"
)

var seeds = flag.Int("seeds", 6, "how many seeds the property test tries")

// world is a repository in which steps and the user take turns. The user makes
// each edit to a copy as well, which no step ever touches.
type world struct {
	*rig
	random *rand.Rand
	copy   *rig
	origin map[string]string // of a file that was there at the start: its name in the copy
	serial int
}

// source has lines for steps to change, and further down, lines for the user.
func source(name, end string) string {
	return strings.ReplaceAll(numbered("code  of "+name, 8)+numbered("fixed "+name, 30)+numbered("mine "+name, 4), "\n", end)
}

func newWorld(t *testing.T, seed uint64) *world {
	r := gitRig(t, files{
		".gitattributes": "*.rot filter=rot\n*.bat eol=crlf\n", ".gitignore": "*.log\n",
		"a.go": source("a", "\n"), "pkg/b.go": source("b", "\n"), "pkg/deep/c.go": source("c", "\n"),
		"run.bat": source("bat", "\n"), "text.rot": source("rot", "\n"), "odd \"name\"\té.go": source("odd", "\n"),
		"logo.png": "\x89PNG\x00first",
	})
	r.git("submodule", "--quiet", "add", repotest.New(t, files{"lib.go": source("lib", "\n")}), "sub")
	r.git("commit", "--quiet", "--message=Add a submodule")
	const rot13 = "tr a-zA-Z n-za-mN-ZA-M"
	r.git("config", "filter.rot.clean", rot13)
	r.git("config", "filter.rot.smudge", rot13)
	r.git("config", "core.autocrlf", []string{"true", "input"}[seed%2])
	for _, name := range []string{"a.go", "run.bat", "text.rot"} {
		r.remove(name)
		r.git("checkout", "--", name)
	}
	r.put(files{"untracked.txt": source("new", "\r\n") + "no break at the end", "build.log": "ignored"})
	r.replace("pkg/b.go", "mine b 1", "mine b 1, staged")
	r.git("add", "pkg/b.go")
	r.must(os.Symlink("a.go", r.at("link")))

	w := &world{rig: r, random: rand.New(rand.NewPCG(seed, 16)), origin: map[string]string{}}
	w.copy = &rig{TB: t, dir: repotest.Folder(t, nil)}
	for name, content := range contents(t, r.dir) {
		if strings.Contains(content, "mine") || strings.HasSuffix(name, ".rot") {
			w.origin[name] = name
		}
		if target, isLink := strings.CutPrefix(content, "link "); isLink {
			r.must(os.Symlink(target, w.copy.at(name)))
		} else {
			w.copy.put(files{name: r.text(name)})
			r.must(os.Chmod(r.at(name), 0o644))
			r.must(os.Chmod(w.copy.at(name), 0o644))
		}
	}
	return w
}

func (w *world) fresh(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) anyFile() (name string, found bool) {
	if len(w.origin) == 0 {
		return "", false
	}
	return slices.Sorted(maps.Keys(w.origin))[w.random.IntN(len(w.origin))], true
}

func (r *rig) editLines(name string, edit func(lines []string) []string) {
	r.put(files{name: strings.Join(edit(diff.Exact(r.text(name))), "")})
}

// act does one thing that a tool or a command might.
func (w *world) act() {
	name, found := w.anyFile()
	switch choice := w.random.IntN(11); {
	case choice == 0 || !found:
		w.put(files{w.fresh("made/by/step"): []string{"", "one line", "\x00binary", w.fresh("text") + "\r\n"}[w.random.IntN(4)]})
	case choice == 1:
		w.put(files{"logo.png": w.fresh("\x89PNG\x00")})
	case choice == 2: // a link becomes another link, or a file
		w.remove("link")
		if w.random.IntN(2) == 0 {
			w.must(os.Symlink(w.fresh("target"), w.at("link")))
		} else {
			w.put(files{"link": w.fresh("a file")})
		}
	case choice == 3:
		to := w.fresh("moved/to")
		w.move(name, to)
		w.origin[to] = w.origin[name]
		delete(w.origin, name)
	case choice == 4:
		w.remove(name)
		delete(w.origin, name)
	case choice == 5:
		w.must(os.Chmod(w.at(name), []os.FileMode{0o755, 0o644}[w.random.IntN(2)]))
	case choice == 6: // a formatter
		for name := range w.origin {
			w.put(files{name: strings.ReplaceAll(w.text(name), "  ", " ")})
		}
	default:
		w.editLines(name, func(lines []string) []string {
			at := w.random.IntN(3)
			return slices.Replace(lines, at, at+w.random.IntN(2), w.fresh("edited")+"\n")
		})
	}
}

// userEdits changes one of the last lines of a file, adds a file, or stages everything.
func (w *world) userEdits() {
	name, found := w.anyFile()
	if choice := w.random.IntN(5); choice == 0 || !found {
		note := files{w.fresh("notes/mine"): w.fresh("note")}
		w.put(note)
		w.copy.put(note)
		return
	}
	line, back := w.fresh("user")+"\r\n", 2+w.random.IntN(3)
	edit := func(lines []string) []string { return slices.Replace(lines, len(lines)-back, len(lines)-back+1, line) }
	w.editLines(name, edit)
	w.copy.editLines(w.origin[name], edit)
}

// killedRestore restores only some of the files, starts anew, and finishes.
func (w *world) killedRestore(from, to Checkpoint) {
	changes, err := w.Changes(from, to)
	w.must(err)
	var some []string
	for _, c := range changes[:w.random.IntN(len(changes)+1)] {
		some = append(some, c.Path)
	}
	w.must(w.Export(w.Context(), to, some, w.dir))
	w.reopen()
	w.restore(from, to)
}

func TestUndoingEverythingGivesTheFirstTreeWithTheUsersEdits(t *testing.T) {
	for seed := range uint64(*seeds) {
		if testing.Short() && seed > 1 {
			break
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			gitBefore := repotest.Snapshot(t, w.at(".git"))
			for range 8 {
				w.step(func() {
					for range 1 + w.random.IntN(3) {
						w.act()
						if w.random.IntN(4) == 0 {
							w.reopen()
						}
					}
				})
				for range w.random.IntN(3) {
					w.userEdits()
				}
			}
			last := contents(t, w.dir)
			want := contents(t, w.copy.dir)
			patch := w.patch()

			now, first := w.without(w.spans...)
			equal(t, "the number of collisions", len(first.Collisions), 0)
			w.killedRestore(now, first.Checkpoint)
			sameFiles(t, "after undoing everything", contents(t, w.dir), want)

			w.killedRestore(first.Checkpoint, now)
			sameFiles(t, "after undoing the undo", contents(t, w.dir), last)

			for _, span := range slices.Backward(w.spans) {
				w.undo(span)
			}
			sameFiles(t, "after undoing step by step", contents(t, w.dir), want)
			sameFiles(t, "in .git", repotest.Snapshot(t, w.at(".git")), gitBefore)

			apply := repotest.Command(w.copy.dir, "apply", "--whitespace=nowarn")
			apply.Stdin = strings.NewReader(patch)
			if out, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("git apply: %v\n%s\n%s", err, out, patch)
			}
			sameFiles(t, "after git apply", contents(t, w.copy.dir), last)
		})
	}
}
