package code

import (
	"os"
	"path/filepath"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

func TestCommands(t *testing.T) {
	const scripts = `{"scripts": {"test": "vitest", "build": "tsc"}}`
	for _, c := range []struct {
		files repotest.Files
		want  Commands
	}{
		{nil, Commands{}},
		{repotest.Files{"go.mod": "", "package.json": scripts}, Commands{"go test ./...", "go build ./...", "go fmt ./..."}},
		{repotest.Files{"Cargo.toml": "", "Makefile": "build:=x\r\ntest: deps\r\n\tcargo test\r\n"}, Commands{"make test", "cargo build", "cargo fmt"}},
		{repotest.Files{"package.json": "\xef\xbb\xbf" + scripts}, Commands{Test: "npm test", Build: "npm run build"}},
		{repotest.Files{"package.json": scripts, "pnpm-lock.yaml": ""}, Commands{Test: "pnpm test", Build: "pnpm run build"}},
		{repotest.Files{"package.json": scripts, "bun.lock": ""}, Commands{Test: "bun run test", Build: "bun run build"}},
		{repotest.Files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`}, Commands{}},
		{repotest.Files{"package.json": "{"}, Commands{}},
		{repotest.Files{"pyproject.toml": "[tool.ruff]", "uv.lock": ""}, Commands{Test: "uv run pytest", Format: "uv run ruff format"}},
		{repotest.Files{"manage.py": ""}, Commands{Test: "python manage.py test"}},
		{repotest.Files{"build.gradle": "", "gradlew": ""}, Commands{Test: "./gradlew test", Build: "./gradlew build"}},
		{repotest.Files{"App.sln": ""}, Commands{"dotnet test", "dotnet build", "dotnet format"}},
		{repotest.Files{"Taskfile.yml": "tasks:\n  test:\n    cmds: [x]\n"}, Commands{Test: "task test"}},
		{repotest.Files{"justfile": "build := 'x'\ntest *args:\n  x\n"}, Commands{Test: "just test"}},
	} {
		root := repotest.Folder(t, c.files)
		read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, name)) }
		if got := (Project{root, read}).Commands(); got != c.want {
			t.Errorf("%q: %+v, want %+v", c.files, got, c.want)
		}
	}
}
