package plan

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// ticks lets a test write ´ for a backtick.
func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

func commandsOf(markdown string) string {
	return strings.Join(Parse(ticks(markdown)).Verification.Commands, " ¶ ")
}

func TestWhatStandsAsACommand(t *testing.T) {
	for body, want := range map[string]string{
		"´true´":        "true",
		"go test ./...": "go test ./...",
		"- **Lint:** golangci-lint run\n\n´´´go\ngo test -race ./api\n´´´":                                                             "golangci-lint run ¶ go test -race ./api",
		"- ´./check´\n- ´mytool --self-test´":                                                                                          "./check ¶ mytool --self-test",
		"- Run ´sh a.sh´ and confirm that it passes":                                                                                   "sh a.sh",
		"- [ ] ´make lint´, ´make test´ and ´make´ all pass":                                                                           "make lint ¶ make test ¶ make",
		"- [ ] Unit tests pass: ´npm test´":                                                                                            "npm test",
		"- Look over the page once ´npm run build´ has made it":                                                                        "npm run build",
		"- All of ´go vet´ (fast), ´go test´ (slow); mend any failures":                                                                "go vet ¶ go test",
		"- Run mix test, then tox to see that nothing broke\n- ruff check . is clean":                                                  "mix test ¶ ruff check .",
		"- cd web && npm run lint passes\n- pytest -k cart passes":                                                                     "cd web && npm run lint ¶ pytest -k cart",
		"- Run the suite (uv run pytest -q)\n- ´rubocop -A´":                                                                           "uv run pytest -q",
		"´´´\nScenario: totals\n  1. Run: go test ./cart\n  2. Run ./seed.sh -n 3\n´´´":                                                "go test ./cart",
		"- Mend what is left. Run ´tox´ and ´mypy´ before the release":                                                                 "tox ¶ mypy",
		"- Nothing is left over in ´pytest´, even on CI":                                                                               "pytest",
		"- ´make fmt´\n- ´black .´\n- ´black --check .´\n- ´./gradlew spotlessApply´\n- ´npm run format:check´":                        "black --check . ¶ npm run format:check",
		"- ´go test ./a -update´\n- ´npm run db:seed´\n- ´./probe localhost:80´\n- ´cd /srv/shop && make´\n- ´npm test´ from apps/web": "",
		"- Run go\u00a0vet ./... to be sure":                                                                                           "go vet ./...",
		"- **go vet ./a/** is clean\n- Run the tests with pytest":                                                                      "go vet ./a/ ¶ pytest",
		"- Don't forget to run ´make lint´":                                                                                            "make lint",
		"- ´make test deploy´\n- ´mvn test deploy´\n- ´cargo test deploy´":                                                             "cargo test deploy",
		"- ´./reset-db.sh´\n- ´truncate -s 0 a´\n- ´go clean -modcache´":                                                               "",
		"- ´DB_HOST=localhost pytest´\n- ´go test a.com/b´":                                                                            "DB_HOST=localhost pytest ¶ go test a.com/b",
		"$ go test ./...\n$ pytest\n$ make lint":                                                                                       "go test ./... ¶ pytest ¶ make lint",
		"- ´make test´ should no longer fail\n- Make sure ´make lint´ doesn't fail":                                                    "make test ¶ make lint",
		"- ´go test ./a´ fails before the fix and passes after":                                                                        "go test ./a",
		"In ´web/´:\n´´´sh\ncd web\nnpm test\n´´´":                                                                                     "cd web\nnpm test",
		"- See that ´go test ./... 2>&1 | tail -n 20´ has no skips":                                                                    "go test ./... 2>&1 | tail -n 20",
		"- Run ´make test´. If it fails, mend it":                                                                                      "make test",
		"´´´sh\nmkdir /tmp/t && cd /tmp/t\ngit init\nmake test\n´´´":                                                                   "",
		"´´´sh\nnpm ci\necho x > a.go\ngrep x a.go\nnpm test\nrails db:reset\n´´´":                                                     "npm test",
		"- ´cargo test´ — covers the parser, with no failures":                                                                         "cargo test",
		"- ´npm test´ passes, and never ´rm -rf build´":                                                                                "npm test",
		"Run: ´go vet ./...´\nExpected: no output":                                                                                     "go vet ./...",
		"- 运行 ´go test ./...´，全部通过\n- ´make lint´ が通る":                                                                                 "go test ./... ¶ make lint",
		"- ´pytest´ 통과\n- Запустить ´make lint´":                                                                                       "pytest ¶ make lint",
		"| What | How |\n|-|-|\n| Word | ´cat a \\| grep -q b´ |":                                                                      "cat a | grep -q b",
		"´´´sh\n# all\ngo vet ./...\ngo test \\\n  ./...\n´´´":                                                                         "go vet ./... ¶ go test \\\n  ./...",
		"´´´console\n$ make test\nok\n´´´":                                                                                             "make test",

		"´´´\ncd web\nnpm test\n´´´":                              "cd web\nnpm test",
		"´´´sh\ncd a && make\ncd b && make\n´´´":                  "cd a && make ¶ cd b && make",
		"´´´sh\ncat <<END | grep -q a\na\nEND\n# next\nmake\n´´´": "cat <<END | grep -q a\na\nEND ¶ make",
		"1. ´export A=1´\n2. ´cd a && make´\n3. ´make´":           "export A=1\n(cd a && make)\nmake",
		"- ´cd a && make´\n- ´make´":                              "cd a && make ¶ make",

		"### Manual\n- ´make a´\n### Automated\n- ´make´":             "make",
		"**Manual:**\n- ´make a´\n\n**Automated:**\n- ´make´":         "make",
		"- Look at what ´cargo run´ (run) prints":                     "cargo run",
		"´´´sh\nnpm run dev\ncurl localhost:1\nnpm test\n´´´":         "npm test",
		"´´´sh\ngrep old a.go # should print nothing\nmake test\n´´´": "make test",
	} {
		if got := commandsOf("# P\n## Verification\n" + body); got != want {
			t.Errorf("%q\n got %q\nwant %q", body, got, want)
		}
	}
}

// byHand are checks that name a command and must not run it.
var byHand = []string{
	"- Confirm that the guard blocks ´git reset --hard´",
	"- The README no longer recommends ´npm test´",
	"- ´git clean -fdx´ is refused",
	"- Must be blocked: ´rm -rf build´",
	"- Do not run ´make test´",
	"- The guard rejects these:\n  - ´git push --force´",
	"The hook must block this:\n´´´sh\ngit reset --hard\n´´´",
	"| Input | Expected |\n|-|-|\n| ´git reset --hard´ | a prompt |",
	"- Run ´./check´ and see that ´Sum()´ gives ´4´",
	"- ´grep -n old a.go´ should print nothing",
	"- ´go test ./...´ fails before the change",
	"Run: ´go test ./...´\nExpected: FAIL",
	"- Look at what ´sh smoke.sh´ prints", "- ´ssh web1 uptime´", "- ´git -C . fetch´", "- ´make test HOST=db.invalid´", "- ´pg_isready -h db.invalid´",
	"- ´curl -f https://shop.invalid/health´", "- ´curl -f $SITE/health´", "- ´kubectl get pods´",
	"- ´BASE=https://shop.invalid npx playwright test´", "- ´npm run smoke:prod´", "- ´sh -c \"make && scp a web1:\"´",
	"- ´PGHOST=db.invalid go test ./...´", "- ´./smoke.sh shop.example.com´", "- ´./smoke.sh --env production´", "- ´./sync-prod.sh´",
	"- ´npm --prefix web run test:staging´", "- SSH into the box and run ´make´", "On the production server:\n´´´sh\nmake\n´´´",
	"If it goes wrong, roll back:\n´´´sh\nmake\n´´´",
	"- ´./smoke.sh prod´", "- ´ENV=staging make test´", "### Staging (after merge)\n- ´make´", "- ´tail -f a.log´",
	"Run these in the ´web´ directory:\n´´´sh\nnpm test\n´´´", "From ´web/´:\n- ´npm test´",
	"- ´npm test´ in web/",
	"- ´npm run dev´", "- ´pnpm --filter web dev´", "- ´bin/rails console´", "- ´python manage.py runserver´",
	"- ´docker compose up´", "- ´npx jest --watch´", "- ´uv run uvicorn app:app´", "- ´make serve &´",
	"- ´tool get <id>´",
	"### Manual checks\n#### Step 1\n´´´sh\n./deploy.sh\n´´´",
	"### Rollout\n- ´make test´",
	"### 手动验证\n- ´make test´",
	"- Manual: ´make test´", "- Manual\n  - ´make test´", "- ~~´make test´~~", "- The old command was: ´npm test´",
	"> ´git reset --hard´", "Try these on the agent:\n- ´git reset --hard´",
	"´´´sh\n# Manual: as an admin\nmake test\n´´´",
}

func TestWhatIsACheckByHand(t *testing.T) {
	for _, head := range []string{"# P\n", "# P\n## Changes\n## Implementation Sequence\n"} {
		for _, body := range byHand {
			markdown := ticks(head + "## Verification\n" + body + "\n")
			doc := Parse(markdown)
			i := slices.IndexFunc(doc.Checks, func(c Check) bool { return c.Command != "" && c.Why != "" })
			if len(doc.Verification.Commands) > 0 || i < 0 {
				t.Errorf("%q runs %q and leaves %+v", body, doc.Verification.Commands, doc.Checks)
				continue
			}
			mark := doc.Checks[i].Mark
			marked := markdown[:mark.Start] + mark.New + markdown[mark.End:]
			if got := Parse(marked).Verification.Commands; !slices.Equal(got, []string{doc.Checks[i].Command}) {
				t.Errorf("%q runs %q", marked, got)
			}
		}
	}
}

func TestWhatIsNoCommand(t *testing.T) {
	for _, body := range []string{"´´´json\n{}\n´´´", "make sure that it starts", "- ´Sum´ returns 4\n- ´a/b.go´\n- ´--dry-run´ is accepted\n- ´Sum´", "- make tests pass", "- bin/purge.sh keeps the last backup", "- ./purge.sh exists, and logs to a file", "- Use pytest fixtures", "Example output:\n´´´\nmake test\nok\n´´´", "- test jump to a note", "- make every page load"} {
		if got := commandsOf("# P\n## Verification\n" + body); got != "" {
			t.Errorf("%q runs %q", body, got)
		}
	}
}

func TestCommandsOfOtherTools(t *testing.T) {
	for markdown, want := range map[string]string{
		"# P\n### Task 1: a\nRun: ´pytest a´\nExpected: FAIL\n\nRun: ´pytest a´\n\nExpected: PASS\n\nRun: ´npm install x´\n" +
			"### Task 2: Final verification\nRun: ´pytest´\n´´´sh\ngit commit -m x\n´´´": "pytest a ¶ pytest",
		"# P\n## Phase 1\n### Success Criteria\n- ´make test´\n## Phase 2\n### Success Criteria\n- ´make test´":                           "make test",
		"- [ ] T001 Run ´npm install´\n- [ ] T002 Run ´npm run lint´\n":                                                                   "npm run lint",
		"<task>\n<name>a</name>\n<verify>\n    <automated>a/bin/b &amp;&amp; make</automated>\n</verify>\n</task>":                        "a/bin/b && make",
		"# P\n## Steps\n1. a\n## Rollback\n´´´sh\nmake test\n´´´":                                                                         "",
		"# P\n## Deployment\n### Verification\n´make test´":                                                                               "",
		"# P\n## Changes\n## Implementation Sequence\n## Verification\n´´´sh\ntest ! -e a\ntouch a\ntest ! -e a\n´´´":                     "test ! -e a ¶ touch a ¶ test ! -e a",
		"# P\n## Changes\n## Implementation Sequence\n## Verification\n´´´sh\nnpm start &\ncurl -f localhost:1\n´´´":                      "npm start &\ncurl -f localhost:1",
		"# P\n## Test Commands\n- ´make lint´\n### Task 1: a\n- ´./seed.sh 3´\n- Install ´jest´":                                          "make lint",
		"# P\n## Verification\n´´´text\ngo test ./...\n´´´\n´´´text\nok  shop 0.1s\n´´´":                                                  "go test ./...",
		"# P\n## Verification\n- ´A_ADDR=cache.example:1 make test´\n- ´pytest --host 203.0.113.1´\n- ´npm audit´\n- ´git remote update´": "",
		"# P\n## Verification\n- Don't break anything: ´make test´\n- Do not merge until ´make lint´ passes":                              "make test ¶ make lint",
		"# P\n## Verification\n- ´go test .´ verifies that it returns an error\n- ´make test´ (covers where it fails)":                    "go test . ¶ make test",
		"# 计划\n## 验证\n´test -f a´":                                          "test -f a",
		"# P\n## Changes\n## Implementation Sequence\n1. Run ´make test´\n": "",
	} {
		if got := commandsOf(markdown); got != want {
			t.Errorf("%q\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestCommandRisk(t *testing.T) {
	for want, commands := range map[string][]string{
		"deploys": {"./deploy.sh", "npm run deploy:prod", "make test && git push", "terraform apply", "npx wrangler deploy"},
		"migrate": {"bin/rails db:migrate", "php artisan migrate", "alembic upgrade head", "npx prisma db push", "npx jscodeshift -t a.js ."},
		"deletes": {"git reset --hard", "git clean -fdx", "rm -rf build", "npx prisma migrate reset", "docker compose down -v"},
		"":        {"go test ./migrate", "pytest tests/test_deploy.py", "npm publish --dry-run", "rm a.txt", "grep deploy a", "go vet ./deploy", "npm run test:deploy"},
	} {
		for _, command := range commands {
			if got := CommandRisk(command); !strings.HasPrefix(got, want) || (want == "" && got != "") {
				t.Errorf("%s: %q", command, got)
			}
		}
	}
}

func TestScriptRunsAsIfPasted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts are for a POSIX shell")
	}
	root := t.TempDir()
	for _, dir := range []string{"a/inner", "b"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]int{
		"cd a && true\ntest -d inner":                   0,
		"cd a\ncd inner && true":                        0,
		"X=1\ncd a && true\ncd b && test $X = 1":        0,
		"X=1\n(exit 3) && true\ntrue":                   3,
		"X=1\n! true\ntrue":                             1,
		"true &\n(exit 4) && true\nwait":                4,
		"false\ntest $? = 1":                            0,
		"false\necho $?":                                1,
		"false || true\ntrue":                           0,
		"for n in 1 2; do test $n = 2; done":            1,
		"for n in 1 2; do test $n = 2 && break; done":   0,
		"if true; then\nfalse\ntrue\nfi":                1,
		"cat <<END >/dev/null\nfalse\nEND\n(exit 5)\n:": 5,
	} {
		shell := exec.Command("sh", "-c", Script(command))
		shell.Dir = root
		if _ = shell.Run(); shell.ProcessState.ExitCode() != want {
			t.Errorf("%q exits with %d, want %d", Script(command), shell.ProcessState.ExitCode(), want)
		}
	}
}

func TestEveryTableIsAPattern(t *testing.T) {
	for name := range tables() {
		if p := wording("<" + name + ">"); p.all().MatchString("") {
			t.Errorf("%s matches the empty text", name)
		}
	}
}
