package checkpoint

import (
	"fmt"
	"strings"
	"testing"
)

func TestARenameIsUndoneWithTheEditsMadeSince(t *testing.T) {
	r := gitRig(t, files{"old.go": numbered("line", 20), "other.go": numbered("other", 20)})
	r.step(func() {
		r.move("old.go", "pkg/new.go")
		r.replace("pkg/new.go", "line 2\n", "step\n")
		r.replace("other.go", "other 2\n", "step\n")
	})
	r.replace("pkg/new.go", "line 3\n", "mine\n")
	r.move("other.go", "mine.go")
	equal(t, "the work", summary(r.work()), "modify mine.go +1 -1, rename pkg/new.go<old.go +1 -1")
	equal(t, "collisions", len(r.undo(r.spans...)), 0)
	equal(t, "old.go", r.text("old.go"), strings.Replace(numbered("line", 20), "line 3\n", "mine\n", 1))
	equal(t, "mine.go", r.text("mine.go"), numbered("other", 20))
	equal(t, "the number of files", len(contents(t, r.dir)), 2)
}

func TestOnlyCollidingLinesAreLostAndTheUndoBringsThemBack(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 9), "gone.txt": "gone\n"})
	r.step(func() {
		r.replace("a.txt", "line 2", "step")
		r.put(files{"new.txt": "new\n"})
		r.remove("gone.txt")
	})
	r.replace("a.txt", "step", "step, and mine")
	r.replace("a.txt", "line 8", "mine")
	r.put(files{"new.txt": "new\nmine\n", "gone.txt/mine": "in the way\n"})
	last := contents(t, r.dir)
	now, rewound := r.without(r.spans...)
	equal(t, "collisions", fmt.Sprint(rewound.Collisions), "[a.txt gone.txt/mine new.txt]")
	r.restore(now, rewound.Checkpoint)
	equal(t, "a.txt", r.text("a.txt"), strings.Replace(numbered("line", 9), "line 8", "mine", 1))
	equal(t, "gone.txt", r.text("gone.txt"), "gone\n")
	r.restore(rewound.Checkpoint, now)
	sameFiles(t, "after undoing the undo", contents(t, r.dir), last)
}

func TestOneStepOrOneFileIsUndoneAlone(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("a", 9), "b.txt": "b\n"})
	first := r.step(func() { r.replace("a.txt", "a 1", "first") })
	second := r.step(func() { r.replace("a.txt", "a 2", "second"); r.replace("b.txt", "b", "second") })
	r.undo(first)
	r.spans = []Span{second}
	equal(t, "the work", summary(r.work()), "modify a.txt +1 -1, modify b.txt +1 -1")

	now, base := r.without(second)
	target, err := r.Only(now, base.Checkpoint, []string{"b.txt"})
	r.must(err)
	r.restore(now, target)
	r.spans[0].Except = []string{"b.txt"}
	r.replace("b.txt", "b", "mine")
	equal(t, "the work", summary(r.work()), "modify a.txt +1 -1")
}

func TestRestoreLeavesAFileThatChangedMeanwhile(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n"})
	span := r.step(func() { r.put(files{"a.txt": "A\n", "b.txt": "B\n"}) })
	r.put(files{"a.txt": "saved just now\n"})
	left, err := r.Restore(t.Context(), span.To, span.From)
	r.must(err)
	equal(t, "left", fmt.Sprint(left), "[a.txt]")
	equal(t, "the files", r.text("a.txt")+r.text("b.txt"), "saved just now\nb\n")
}
