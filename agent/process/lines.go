package process

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

const (
	maxLine = 64 << 20
	// maxNoise is how many lines that are not the protocol's may come in a row.
	// Wrapper scripts print a few.
	maxNoise = 1000
)

// ErrFlood is for a line that never ends, or for noise that does not.
var ErrFlood = errors.New("flood")

// LineWriter writes the lines of a protocol to a program. It is safe for concurrent use.
type LineWriter struct {
	To io.Writer

	mu      sync.Mutex
	written chan struct{} // closed when the latest line is out
}

// WriteLine keeps the order of lines, and does not wait for a program that has
// stopped reading. It ignores a broken pipe: the reader sees the end, and knows why.
func (w *LineWriter) WriteLine(line []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier, written := w.written, make(chan struct{})
	w.written = written
	go func() {
		defer close(written)
		if earlier != nil {
			<-earlier
		}
		_, _ = w.To.Write(append(line, '\n'))
	}()
}

// ReadLines hands each line to handle until the output ends. handle reports whether
// the line was the protocol's, and must not keep it. The only error is ErrFlood.
func ReadLines(output io.Reader, handle func(line []byte) bool) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	lines.Split(splitLongLines())
	for noise := 0; lines.Scan(); {
		noise++
		if handle(lines.Bytes()) {
			noise = 0
		}
		if noise > maxNoise {
			return ErrFlood
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrFlood
	}
	return nil
}

// splitLongLines is bufio.ScanLines without its search from the line's start after
// each read, which takes many seconds on a line that never ends.
func splitLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}
