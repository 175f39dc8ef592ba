package check

// Span is a range of lines, counted from 1.
type Span struct{ First, Last int }

// Defining gives the lines of each definition of a name in a file, with the comment above it.
func Defining(path string, content []byte, name string) (spans []Span) {
	f := newFile(path, content)
	if f == nil {
		return nil
	}
	for _, found := range f.definitions(name) {
		first := found.line
		for first > 1 && isComment(f.text(first-1)) {
			first--
		}
		spans = append(spans, Span{First: first, Last: found.end})
	}
	return spans
}
