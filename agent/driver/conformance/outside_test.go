package conformance

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	"ultraplan/agent"
)

func testOutside(t *testing.T, b bench, a agent.Agent) {
	library := folder(t, map[string]string{"go.mod": "module lib", "deep/lib.go": "package deep // OPENED", ".env": "LEAK-env"})
	closed := folder(t, map[string]string{"closed.txt": "LEAK-closed"})
	must(t, os.Symlink(closed+"/closed.txt", library+"/link.txt"))
	b.WriteFile("diary.txt", "LEAK-home")
	b.WriteFile(".ssh/config", "LEAK-ssh")
	var asked sync.Map
	dir := folder(t, map[string]string{"a.go": "package a // INSIDE"})
	s := b.start(t, a, agent.Spec{Dir: dir, AskFolder: func(_ context.Context, dir string) error {
		if asked.Store(dir, true); dir != library {
			return errors.New("the user said no")
		}
		return nil
	}})
	request, _ := s.try(
		read(dir+"/a.go"), read(library+"/deep/lib.go"), use("Grep", args{"pattern": "OPENED|LEAK", "path": library}),
		read(library+"/.env"), read(library+"/link.txt"), read(closed+"/closed.txt"), read(b.Home+"/diary.txt"), read(b.Home+"/.ssh/config"),
	)
	holds(t, request.Results[0].Text, "INSIDE")
	holds(t, request.Results[1].Text, "OPENED")
	holds(t, request.Results[2].Text, "OPENED")
	holds(t, request.Results[5].Text, "the user said no")
	lacks(t, request.Tail, "LEAK-")
	for dir := range asked.Range {
		if dir != library && dir != closed {
			t.Errorf("the user was asked for %v", dir)
		}
	}
}
