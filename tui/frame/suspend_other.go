//go:build !unix

package frame

import tea "charm.land/bubbletea/v2"

// suspend does nothing where there is no job control.
func (*Host) suspend() tea.Cmd { return nil }
