//go:build unix

package frame

import (
	"io"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestAWordThatIsTypedAsAnEditorClosesIsDroppedToItsEnd(t *testing.T) {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = io.WriteString(keyboard, "ok")
	dropped := make(chan struct{})
	go func() {
		defer close(dropped)
		drop(terminal, time.Hour)
	}()
	// More than a terminal holds, so the write ends only if what comes later is read too.
	if _, err := keyboard.Write(make([]byte, 256<<10)); err != nil {
		t.Fatal(err)
	}
	select {
	case <-dropped:
		t.Error("the screen came back before a pause in typing")
	default:
	}
	keyboard.Close()
	<-dropped
}
