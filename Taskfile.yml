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
      - go run ./tui/demo {{.CLI_ARGS}}
