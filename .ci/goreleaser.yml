# 'task dist' fills in the targets, and sets the variables from the commit, so that
# the same commit and Go version give the same bytes.
version: 2
project_name: ultraplan
dist: dist/work

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - targets: [TARGETS]
    binary: bin/ultraplan
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: -s -w -X 'ultraplan/tui/cli.packaged={{ .Env.STAMP }}'
    mod_timestamp: "{{ .Env.EPOCH }}"

archives:
  - name_template: "ultraplan_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: dist/share
        dst: share
        info: {owner: root, group: root, mode: 0644, mtime: "{{ .Env.DATE }}"}

checksum:
  name_template: SHA256SUMS
