package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

const (
	maxFile      = 20 << 20
	maxLine      = 2000
	defaultLines = 1500
)

type readArguments struct {
	FilePath string `json:"file_path" jsonschema:"the file: absolute, or relative to the repository's root"`
	Offset   int    `json:"offset,omitempty" jsonschema:"the first line to read, counted from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"how many lines to read"`
}

func (b *Box) readTool() Tool {
	const description = "Read a text file. Each line comes with its number and a tab in front, which are not part of the file."
	return newTool(b, "Read", description, b.read)
}

func (b *Box) read(ctx context.Context, call agent.Call, arguments readArguments) (string, error) {
	if arguments.Offset < 0 || arguments.Limit < 0 {
		return "", errors.New("offset and limit cannot be negative; count lines from the file's start")
	}
	resolved, err := b.Admit(ctx, call.Path)
	if err != nil {
		return "", err
	}
	b.Seen.Note(resolved)
	content, err := loadText(resolved)
	if err != nil {
		return "", err
	}
	// A secret that is cut would no longer be known.
	lines := slices.Collect(strings.Lines(b.Mask().Text(content)))
	page := numbered(lines, arguments.Offset, cmp.Or(arguments.Limit, defaultLines), func(string) bool { return true })
	if first := max(arguments.Offset, 1); first <= len(lines) {
		b.NoteRead(resolved, first, strings.Join(lines[first-1:][:strings.Count(page, "\n")], ""))
	}
	return page + b.Instructions.After(resolved), nil
}

// load refuses devices and pipes, which could be read for ever.
func load(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, plain(path, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s: it is a folder; list it with the glob tool", path)
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return nil, fmt.Errorf("%s: it is not a regular file of at most %d MB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, plain(path, err)
	}
	return data, nil
}

var errNotText = errors.New("it is not a text file")

func loadText(path string) (string, error) {
	data, err := load(path)
	if err != nil {
		return "", err
	}
	content, isText := text.Readable(data)
	if !isText {
		return "", fmt.Errorf("%s: %w", path, errNotText)
	}
	return content, nil
}

// numbered gives at most limit of the wanted lines from first on, each with its line break, and then says where to read on.
func numbered(lines []string, first, limit int, wanted func(line string) bool) string {
	var out strings.Builder
	for number := max(first, 1); number <= len(lines); number++ {
		line := shorten(lines[number-1], maxLine)
		if !wanted(line) {
			continue
		}
		if limit == 0 || out.Len() > maxOutput {
			return out.String() + fmt.Sprintf("[there is more; read on with offset %d]", number)
		}
		fmt.Fprintf(&out, "%d\t%s\n", number, line)
		limit--
	}
	return cmp.Or(out.String(), fmt.Sprintf("[it has %d lines]", len(lines)))
}

func shorten(line string, limit int) string {
	line = strings.TrimRight(line, "\r\n")
	if len(line) > limit {
		line = line[:limit] + " [line cut]"
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}
