package visit

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/gofrs/flock"

	"ultraplan/plan/sys/disk"
)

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
