package process

import (
	"fmt"
	"strings"
	"sync"
)

// Clip is a writer that keeps the start and the end of what it is given.
type Clip struct {
	mu         sync.Mutex
	half       int
	head, tail []byte
	total      int
}

// NewClip keeps about limit bytes.
func NewClip(limit int) *Clip { return &Clip{half: limit / 2} }

func (c *Clip) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += len(data)
	first := min(len(data), c.half-len(c.head))
	c.head = append(c.head, data[:first]...)
	c.tail = append(c.tail, data[first:]...)
	c.tail = c.tail[max(0, len(c.tail)-c.half):]
	return len(data), nil
}

// String is what was kept, with a line that says how much was not.
func (c *Clip) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := ""
	if lost := c.total - len(c.head) - len(c.tail); lost > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", lost)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "\uFFFD")
}
