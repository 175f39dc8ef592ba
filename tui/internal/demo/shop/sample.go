// Package shop is a sample repository, and a scripted model that plans and makes
// one change to it. The demo and the workbench's tests share both.
package shop

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/rogpeppe/go-internal/txtar"
)

// Task is the change that the script is about.
const Task = "Rate-limit the public API"

var (
	//go:embed sample.txtar
	sample []byte
	//go:embed scenes.yaml plans.md
	sources   embed.FS
	templates = template.Must(template.New("").Funcs(template.FuncMap{"at": at}).ParseFS(sources, "*"))
)

// editsFolder is where the sample keeps the code that the execution writes.
const editsFolder = "edits/"

// Files are the sample repository's, by path.
func Files() map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse(sample).Files {
		if !strings.HasPrefix(file.Name, editsFolder) {
			files[file.Name] = string(file.Data)
		}
	}
	return files
}

func newCode(name string) string {
	for _, file := range txtar.Parse(sample).Files {
		if file.Name == editsFolder+name {
			return string(file.Data)
		}
	}
	panic("the sample has no edit " + name)
}

// at cites the first line of a sample file that holds text.
func at(path, text string) (string, error) {
	before, _, found := strings.Cut(Files()[path], text)
	if !found {
		return "", fmt.Errorf("%s does not hold %q", path, text)
	}
	return fmt.Sprintf("`%s:%d`", path, strings.Count(before, "\n")+1), nil
}

func render(name, approach string) string {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, approach); err != nil {
		panic(err)
	}
	return out.String()
}
