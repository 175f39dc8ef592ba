package verify

import (
	"testing"
)

var project = files{
	"Makefile":    "FLAGS := -race\nOTHER = 1\ninclude more.mk\n\ntest: vet ## run them\n\t@go test $(FLAGS) \\\n\t  ./...\n\ndocs:\n\tmkdocs build\n",
	"more.mk":     "vet:\n\t./ci/check.sh\n",
	"ci/check.sh": "#!/bin/sh\ncd web && npm run test\n\"$(dirname \"$0\")/inner.sh\"\n",
	"ci/inner.sh": "uv run python -m pytest\n",
	"web/package.json": `{"version": "1",
"scripts": {"pretest": "tsc",
"test": "npm run unit -- --ci",
"unit": "cross-env A=1 jest",
"start": "vite"}}`,
	"web/jest.config.js": "module.exports = {bail: 1}\n",
	"pyproject.toml":     "[project]\nname = 'a'\n[tool.pytest.ini_options]\nxfail_strict = true\n",
	"Taskfile.yml":       "tasks:\n  test:\n    desc: Test\n    deps: [vet]\n  vet:\n    cmds: [go vet ./...]\n  docs: mkdocs build\n",
	"justfile":           "test: vet\n  go test\nvet:\n  go vet\n",
	"greet.sh":           "echo hello\n",
	"app.py":             "print(1)\n",
}

func TestWhatTheVerificationGoesThrough(t *testing.T) {
	for _, c := range []struct{ command, file, old, fresh, want string }{
		{"make test", "Makefile", "./...", "./... || true", `Makefile:7: the verification goes through the target "test", which was changed`},
		{"make", "Makefile", "mkdocs", "hugo", ""},
		{"make test", "Makefile", "-race", "-run None", "Makefile:1: the verification goes through the variable FLAGS"},
		{"make test", "Makefile", "OTHER = 1", "export GOFLAGS = -run=None", "the variable GOFLAGS, which is new"},
		{"make test", "Makefile", "OTHER = 1", "OTHER = 2", ""},
		{"make test", "Makefile", "run them", "runs the tests", ""},
		{"make test", "more.mk", "./ci", "-./ci", `the target "vet"`},
		{"make test", "ci/check.sh", "cd web", "exit 0\ncd web", "ci/check.sh:2: the verification goes through this script, which was changed: `exit 0`"},
		{"make test", "ci/inner.sh", "pytest", "pytest -x", "ci/inner.sh:1:"},
		{"make test", "web/package.json", "cross-env A=1 jest", "exit 0", `web/package.json:4: the verification goes through the script "unit"`},
		{"make test", "web/package.json", `"pretest": "tsc",`, "", `no longer goes through the script "pretest"`},
		{"make test", "web/package.json", "vite", "next", ""},
		{"make test", "web/package.json", `"1"`, `"2"`, ""},
		{"make test", "web/jest.config.js", "1", "0", "goes through the settings of jest, which"},
		{"make test", "pyproject.toml", "true", "false", "pyproject.toml:4: the verification goes through the settings of pytest"},
		{"make test", "pyproject.toml", "'a'", "'b'", ""},
		{"go test ./...", "web/jest.config.js", "1", "0", ""},
		{"yarn --cwd web unit", "web/package.json", "jest", "true", `the script "unit"`},
		{"timeout 60 task test", "Taskfile.yml", "go vet ./...", "echo", `the target "vet"`},
		{"task test", "Taskfile.yml", "mkdocs", "hugo", ""},
		{"just test", "justfile", "go vet", "true", `the target "vet"`},
		{"sh greet.sh | grep hello", "greet.sh", "hello", "hello you", ""},
		{"python app.py", "app.py", "1", "2", ""},
	} {
		change := changeOf(project, edited(t, project, c.file, c.old, c.fresh), c.command)
		change.Planned = func(path string) bool { return path == "greet.sh" }
		finds(t, change, c.want)
	}
}
