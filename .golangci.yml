version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point one way: main, tui, agent, bundle, plan.
    depguard:
      rules:
        plan:
          files: ["${base-path}/plan/**"]
          deny:
            - {pkg: ultraplan/agent, desc: plan is the lowest layer}
            - {pkg: ultraplan/bundle, desc: plan is the lowest layer}
        bundle:
          files: ["${base-path}/bundle/**", "!$test"]
          deny:
            - {pkg: ultraplan/agent, desc: "a bundle is data, and agents run under it"}
        core:
          files: ["${base-path}/agent/**", "${base-path}/plan/**", "${base-path}/bundle/**"]
          deny:
            - {pkg: ultraplan/tui, desc: only tui knows that a terminal exists}
            - {pkg: charm.land, desc: only tui knows that a terminal exists}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: ultraplan
