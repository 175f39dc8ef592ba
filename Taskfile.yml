version: "3"

includes:
  packages:
    taskfile: .ci/dist.yml
    flatten: true

tasks:
  build:
    desc: Build ./ultraplan
    env: {CGO_ENABLED: "0"}
    cmds:
      - go build -buildvcs=auto -o ultraplan .

  test:
    desc: Run the tests
    cmds:
      - go test {{.CLI_ARGS}} ./...

  newest:
    desc: Run the conformance suite against the newest version of each agent on npm
    cmds:
      - |
        for package in @anthropic-ai/claude-code opencode-ai @opencode/cli @openai/codex; do
          version=$(npm view "$package" version)
          agents="$agents $package@$version"
        done
        echo "Testing$agents"
        CI=true ULTRAPLAN_TEST_AGENTS="$agents" go test -count 1 {{.CLI_ARGS}} ./agent/driver/conformance

  lint:
    desc: Check formatting, types and lint rules, tests included
    cmds:
      - test -z "$(gofumpt -l .)" || { gofumpt -d .; exit 1; }
      - go build ./...
      - go vet ./...
      - GOOS=windows go build ./...
      - GOOS=darwin go build ./...
      - golangci-lint run

  bench:
    desc: Measure each cost beside its baseline
    cmds:
      - go test -p 1 -run '^$' -bench '{{.CLI_ARGS | default "."}}' -benchtime 1x -timeout 60m ./...

  demo:
    desc: Work through a whole scripted run on a sample repository
    cmds:
      - go run ./tui/internal/demo {{.CLI_ARGS}}

  pictures:
    desc: Make the manual's pictures from the demo; needs rsvg-convert and the font JetBrains Mono
    cmds:
      - go test ./tui/internal/e2e -count 1 -run TestTheWalkThrough -pictures {{.ROOT_DIR}}/docs/pictures
      - |
        for name in interview plan approval execute weakened commit; do
          screen=docs/pictures/$name.ansi
          sed 's/\x1b\[49m/\x1b[0m/g; s/\x1b\[m/\x1b[0m/g' "$screen" |
            go run github.com/charmbracelet/freeze@v0.2.2 --language ansi -o "$screen.svg"
          rsvg-convert -w 1100 "$screen.svg" -o "${screen%.ansi}.png"
        done
        rm docs/pictures/*.ansi docs/pictures/*.svg
