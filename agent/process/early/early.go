// Package early spares this executable's helpers the start-up work of the screen's libraries, which is most of the
// CPU time of each guard and each sandboxed command. It is imported for that effect alone.
//
// Those libraries parse their lexers, styles and patterns as they are initialised, and have no switch for it. Go initialises
// the ready package whose path sorts first, and they all wait for "unicode". So this package runs before
// them for as long as it imports nothing that needs "unicode", and marks them as initialised.
package early

import (
	"os"
	_ "unsafe" // for go:linkname
)

// initTask is the start of the runtime's record of a package's initialisation.
type initTask struct{ state, _ uint32 }

const initialised = 2

//go:linkname lexers github.com/alecthomas/chroma/v2/lexers..inittask
var lexers initTask

//go:linkname styles github.com/alecthomas/chroma/v2/styles..inittask
var styles initTask

//go:linkname sanitiser github.com/microcosm-cc/bluemonday/css..inittask
var sanitiser initTask

func init() {
	if len(os.Args) < 3 {
		return
	}
	switch os.Args[1] {
	case "__guard", "__sandbox", "__relay": // none of them draws, or returns to main's own work
		lexers.state, styles.state, sanitiser.state = initialised, initialised, initialised
	}
}
