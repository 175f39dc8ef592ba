package agent

import "strings"

// maxArgument stays clear of Linux's limit of 128 KiB for one argument.
const maxArgument = 100 << 10

// WithArgument gives a first message that can stand on a command line. A prompt
// that is too long, or would be taken for a command, moves into the instructions.
func (s Spec) WithArgument(prompt string) (_ Spec, argument string) {
	if len(prompt) <= maxArgument && !strings.HasPrefix(prompt, "/") && !strings.ContainsRune(prompt, 0) {
		return s, prompt
	}
	s.System += "\n\n# The user's request\n\n" + prompt
	return s, `Carry out what stands in your instructions under "The user's request".`
}
