package code

import (
	"fmt"
	"testing"
)

func TestTheTargetsThatABuildFileOffers(t *testing.T) {
	for _, c := range []struct{ program, file, content, want string }{
		{"make", "Makefile", ".PHONY: test\nbuild:=x\r\ntest lint: vet\r\n\techo a: b\n%.o: %.c\n", "[test lint] false"},
		{"make", "GNUmakefile", "include more.mk\nall:\n", "[all] true"},
		{"just", "justfile", "set shell := ['sh']\nalias t := test\n@test arg='x':\n  go test\n", "[test arg='x'] false"},
		{"task", "Taskfile.yaml", "tasks:\n  vet: go vet\n  test:\n    vars:\n      A: {{.B}}\n", "[test vet] false"},
		{"task", "Taskfile.yml", "includes:\n  web: ./web\n", "[] true"},
		{"pnpm", "package.json", "\xef\xbb\xbf" + `{"scripts": {"test": "jest", "build": "tsc"}}`, "[build test] false"},
		{"npm", "package.json", "{", "[] true"},
	} {
		files := map[string][]byte{"web/" + c.file: []byte(c.content), "web/more.mk": []byte("docs:\n")}
		b := ReadBuildFile(func(path string) []byte { return files[path] }, "web", c.program)
		if got := fmt.Sprint(b.Names, b.Partial); got != c.want || b.Path != "web/"+c.file {
			t.Errorf("%s in %q: %s, want %s", c.file, b.Path, got, c.want)
		}
	}
}
