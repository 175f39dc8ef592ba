package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/wording"
)

// console is a command's input and output.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	quiet, verbose bool
	unwritten      error // why a result did not reach standard output
}

// printf writes a result, made safe for a terminal.
func (c *console) printf(format string, args ...any) {
	if _, err := io.WriteString(c.stdout, text.Safe(fmt.Sprintf(format, args...))); err != nil {
		c.unwritten = err
	}
}

// progress writes a line to standard error, unless --quiet.
func (c *console) progress(format string, args ...any) {
	if !c.quiet {
		c.warn(format, args...)
	}
}

// detail is progress that only --verbose shows.
func (c *console) detail(format string, args ...any) {
	if c.verbose {
		c.progress(format, args...)
	}
}

// warn writes a line to standard error, even with --quiet.
func (c *console) warn(format string, args ...any) {
	fmt.Fprintln(c.stderr, text.Safe(fmt.Sprintf(format, args...)))
}

// printJSON writes a result as indented JSON in which no hidden character stands raw.
func (c *console) printJSON(value any) error {
	encoded, err := text.JSON(value)
	if err == nil {
		c.printf("%s\n", text.EscapeJSON(encoded))
	}
	return err
}

// terminal reports whether a person is at the keyboard and the screen.
func (c *console) terminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

// agrees asks a question, and reports whether the answer is a yes.
func (c *console) agrees(ctx context.Context, question string) bool {
	frame.DropTyped(c.stdin) // only what is typed after the question answers it
	fmt.Fprint(c.stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		return said == "y" || said == "yes"
	case <-ctx.Done():
		return false
	}
}

// agree asks a question on a terminal. Without one, or without a yes, it says what was not done.
func (c *console) agree(ctx context.Context, question, otherwise string) error {
	if !c.terminal() {
		return errors.New(otherwise + ", since nobody is there to ask; add --yes")
	}
	if !c.agrees(ctx, question+" [y/N] ") {
		return errors.New(otherwise)
	}
	return nil
}

// printTail prints the end of a failed command's output.
func (c *console) printTail(output string) {
	const most = 20
	if lines := strings.Split(strings.TrimSpace(text.Safe(output)), "\n"); lines[0] != "" {
		c.warn("    %s", strings.Join(lines[max(len(lines)-most, 0):], "\n    "))
	}
}

func (c *console) warnOf(path string, report check.Report) {
	for _, f := range report.Findings {
		c.warn("%s:%d: %s: %s [%s]", path, f.PlanLine, f.Severity, f, f.Rule)
	}
	if note := report.ToCreateNote(len(report.ToCreate)); note != "" {
		c.warn("%s:%d: note: %s", path, report.ToCreate[0].PlanLine, note)
	}
	for _, manual := range report.Reading.NotRun() {
		c.warn("%s:%d: note: %s; %s after it turns it on", path, manual.PlanLine, manual.NotRunNote(), plan.RunMark)
	}
}

// printCaveats gives the proof, if one was tried, and the first caveats.
func (c *console) printCaveats(proof *state.ChangeProof, caveats []state.Caveat) {
	const most = 20
	if proof != nil {
		c.printf("  %s\n", text.Line(proof.Sentence()))
		unnoticed := state.Marked(proof.Evidence, state.Unnoticed)
		for _, h := range unnoticed[:min(len(unnoticed), most)] {
			c.printf("  unnoticed: %s\n", text.Line(h.Place()+": "+h.Reason))
		}
	}
	for _, line := range wording.Caveats(caveats, most) {
		c.printf("  %s\n", line)
	}
}
