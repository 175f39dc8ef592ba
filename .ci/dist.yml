version: "3"

tasks:
  dist:
    desc: Build archives and checksums in dist/ (TARGETS="linux/amd64" builds fewer)
    cmds:
      - rm -rf dist
      - go run ./tui/internal/dist dist {{.TARGETS | default "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"}}
