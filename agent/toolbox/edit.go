package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent"
)

type writeArguments struct {
	FilePath string `json:"file_path" jsonschema:"the file: absolute, or relative to the repository's root"`
	Content  string `json:"content" jsonschema:"all that the file is to hold"`
}

func (b *Box) writeTool() Tool {
	return newTool(b, "Write",
		"Create a file, with its folders, or replace one whole that you have read. To change part of a file, use the edit tool.",
		func(_ context.Context, call agent.Call, arguments writeArguments) (string, error) {
			if err := b.Seen.checkCurrent(call.Path); err != nil {
				return "", err
			}
			defer b.Seen.Note(call.Path)
			return save(call.Path, KeepLineEnds(call.Path, arguments.Content))
		})
}

type editArguments struct {
	FilePath   string `json:"file_path" jsonschema:"the file: absolute, or relative to the repository's root"`
	Old        string `json:"old_string" jsonschema:"the exact text to replace, with its indentation and without line numbers"`
	New        string `json:"new_string" jsonschema:"the text to put in its place"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"replace every occurrence; otherwise there must be exactly one"`
}

func (b *Box) editTool() Tool {
	return newTool(b, "Edit", "Replace exact text in a file.",
		func(_ context.Context, call agent.Call, arguments editArguments) (string, error) {
			path := call.Path
			if b.Seen.checkCurrent(path) == nil {
				defer b.Seen.Note(path)
			}
			data, err := load(path)
			if arguments.Old == "" && errors.Is(err, os.ErrNotExist) {
				return save(path, arguments.New)
			} else if err != nil {
				return "", err
			}
			edited, err := arguments.apply(string(data))
			if err != nil {
				return "", fmt.Errorf("%s: %w", path, err)
			}
			return save(path, edited)
		})
}

var toCRLF = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")

// KeepLineEnds gives the new content of a file with CRLF line ends if its first line
// has one now. A model never sees them, and so never writes them.
func KeepLineEnds(path, content string) string {
	if old, err := load(path); err == nil && usesCRLF(string(old)) {
		return toCRLF.Replace(content)
	}
	return content
}

func usesCRLF(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasSuffix(first, "\r")
}

// apply keeps a file's CRLF line ends, which the model never sees.
func (e editArguments) apply(text string) (string, error) {
	if usesCRLF(text) && strings.Contains(text, toCRLF.Replace(e.Old)) {
		e.Old, e.New = toCRLF.Replace(e.Old), toCRLF.Replace(e.New)
	}
	switch count := strings.Count(text, e.Old); {
	case e.Old == "" && text != "":
		return "", errors.New("old_string is empty; give the text to replace")
	case count == 0:
		return "", errors.New("old_string is not in the file; read it again and copy the text exactly")
	case count > 1 && !e.ReplaceAll:
		return "", fmt.Errorf("old_string occurs %d times; add the lines around it, or set replace_all", count)
	}
	return strings.ReplaceAll(text, e.Old, e.New), nil
}

// save writes in place, so that the file keeps its mode, owner and links.
func save(path, text string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: it is not a regular file", path)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o666)
	}
	if err != nil {
		return "", plain(path, err)
	}
	return "Saved " + path, nil
}
