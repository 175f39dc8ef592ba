package checkpoint

import "sync"

// memo remembers what never changes, to spare a run of git. It forgets everything when it grows large.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
	bytes  int
}

func (m *memo[K, V]) get(key K) (value V, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known = m.values[key]
	return value, known
}

// put remembers a value that takes up about so many bytes.
func (m *memo[K, V]) put(key K, value V, bytes int) {
	const limit, overhead = 16 << 20, 64
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || m.bytes > limit {
		m.values, m.bytes = map[K]V{}, 0
	}
	if bytes < limit {
		m.values[key] = value
		m.bytes += bytes + overhead
	}
}

func (m *memo[K, V]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}
