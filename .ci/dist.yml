version: "3"

tasks:
  dist:
    desc: Build archives and checksums in dist/ (TARGETS="linux/amd64" builds fewer); needs goreleaser
    vars:
      VERSION: {sh: "git describe --tags --match='v*' --always --dirty"}
      COMMIT: {sh: git rev-parse HEAD}
      EPOCH: {sh: git log -n1 --no-show-signature --format=%ct}
      DATE: {sh: "TZ=UTC git log -n1 --no-show-signature --format=%cd --date=format-local:%Y-%m-%dT%H:%M:%SZ"}
      RELEASE: '{{if hasPrefix "v" .VERSION}}{{trimSuffix "-dirty" .VERSION}}{{else}}dev{{end}}'
      STAMP: '{{.RELEASE}}, commit {{trunc 12 .COMMIT}}{{if hasSuffix "-dirty" .VERSION}} with changes{{end}}'
      TARGETS: '{{.TARGETS | default "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"}}'
    cmds:
      - rm -rf dist
      - go run ./tui/internal/dist dist/share {{.VERSION}} {{trunc 10 .DATE}}
      - |
        sed 's/TARGETS/{{.TARGETS | replace "/" "_" | splitList " " | compact | join ", "}}/' .ci/goreleaser.yml |
          VERSION={{.VERSION}} STAMP="{{.STAMP}}" EPOCH={{.EPOCH}} DATE={{.DATE}} goreleaser release --snapshot --config -
      - mv dist/work/*.tar.gz dist/work/SHA256SUMS dist
      - rm -r dist/work dist/share
