// Package text turns what people save into text, and makes any text safe to show.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// MaxPlan is the size limit, in bytes, of a plan or a task list.
const MaxPlan = 5 << 20

// File is a decoded text file that remembers how it was saved.
type File struct {
	// Text is UTF-8 with no byte order mark, and its lines end in "\n".
	Text string

	saved    string // Text with the file's own line endings
	encoding encoding.Encoding
}

// Edit replaces the bytes from Start up to End of a File's Text.
type Edit struct {
	Start, End int
	New        string
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads UTF-8, or UTF-16 with a byte order mark, with any line ending.
func Decode(data []byte) (File, error) {
	enc := encodingOf(data)
	decoded, err := enc.NewDecoder().Bytes(data)
	if err != nil {
		return File{}, err
	}
	if bytes.IndexByte(decoded, 0) >= 0 {
		return File{}, errors.New("it is binary, or UTF-16 without a byte order mark; save it as UTF-8 text")
	}
	// The decoders put U+FFFD for what they cannot read, which Apply would then write back.
	if again, _ := enc.NewEncoder().Bytes(decoded); !utf8.Valid(decoded) || !bytes.Equal(again, data) {
		bad := max(bytes.IndexRune(decoded, utf8.RuneError), 0)
		return File{}, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", bytes.Count(decoded[:bad], []byte("\n"))+1)
	}
	saved := string(decoded)
	return File{Text: lineEndings.Replace(saved), saved: saved, encoding: enc}, nil
}

// Readable decodes text that is only shown or searched, such as source code
// in an old encoding: bytes that are not UTF-8 pass. It is false for a binary file.
func Readable(data []byte) (string, bool) {
	decoded, err := encodingOf(data).NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return "", false
	}
	return strings.ReplaceAll(string(decoded), "\r\n", "\n"), true
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return encoding.Nop
}

// Read decodes at most limit bytes from r. Its errors do not name the source.
func Read(r io.Reader, limit int64) (File, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return File{}, err
	}
	if int64(len(data)) > limit {
		return File{}, fmt.Errorf("it is over the limit of %d MB; is it the right file?", limit>>20)
	}
	return Decode(data)
}

// ReadFile decodes the file at path, of at most limit bytes.
func ReadFile(path string, limit int64) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	file, err := Read(f, limit)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Apply returns the file's bytes after edits, which must not overlap. Every other
// byte stays as it was saved, and new lines end as the file's first line does.
func (f File) Apply(edits ...Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	ending := "\n"
	if i := strings.IndexAny(f.saved, "\r\n"); i >= 0 && f.saved[i] == '\r' {
		ending = "\r"
		if strings.HasPrefix(f.saved[i:], "\r\n") {
			ending = "\r\n"
		}
	}
	var out strings.Builder
	inText, inSaved := 0, 0
	advance := func(to int) string {
		from := inSaved
		for ; inText < to; inText++ {
			if strings.HasPrefix(f.saved[inSaved:], "\r\n") {
				inSaved++
			}
			inSaved++
		}
		return f.saved[from:inSaved]
	}
	for _, edit := range edits {
		out.WriteString(advance(edit.Start))
		out.WriteString(strings.ReplaceAll(edit.New, "\n", ending))
		advance(edit.End)
	}
	out.WriteString(f.saved[inSaved:])
	if f.encoding == nil {
		return []byte(out.String())
	}
	// These encodings can hold any text, so there is no error to report.
	encoded, _ := f.encoding.NewEncoder().Bytes([]byte(out.String()))
	return encoded
}
