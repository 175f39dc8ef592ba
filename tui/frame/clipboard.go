package frame

import (
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// toClipboard puts text on the user's clipboard. It goes through the terminal, so that it
// works over SSH, and on a local Mac through pbcopy too, since Terminal and iTerm2
// ignore the terminal's way. Neither says whether it took the text.
func (h *Host) toClipboard(text string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(text), func() tea.Msg {
		if h.getenv("SSH_CONNECTION") == "" && h.getenv("SSH_TTY") == "" {
			pbcopy := exec.Command("pbcopy")
			pbcopy.Stdin = strings.NewReader(text)
			pbcopy.Env = append(os.Environ(), "LC_ALL=en_US.UTF-8") // it reads its input in the locale's encoding
			_ = pbcopy.Run()                                        // other systems have none
		}
		return nil
	})
}
