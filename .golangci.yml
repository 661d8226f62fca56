version: "2"

run:
  allow-serial-runners: true
  build-tags: [soak]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports run one way: cli, daemons, worker and connectors, multilang.
    depguard:
      rules:
        multilang:
          files: ["**/multilang/**", "!$test"]
          deny:
            - {pkg: rainband/daemon, desc: multilang stands alone}
            - {pkg: rainband/shell-adapters, desc: multilang stands alone}
        shell-adapters:
          files: ["**/shell-adapters/**"]
          deny:
            - {pkg: rainband/daemon, desc: the adapters know only multilang}
        worker-and-connectors:
          files: ["**/daemon/internal/worker/**", "**/daemon/internal/connector/**", "!$test"]
          deny:
            - {pkg: rainband/daemon/internal/nimbus, desc: daemons import the worker and not the reverse}
            - {pkg: rainband/daemon/internal/supervisor, desc: daemons import the worker and not the reverse}
        below-cli:
          files: ["**/daemon/internal/**", "!**/daemon/internal/cli/**", "!$test"]
          deny:
            - {pkg: rainband/daemon/internal/cli, desc: only main imports cli}
        connectors-wired-in-cli:
          files: ["**/daemon/internal/**", "!**/daemon/internal/cli/**", "!**/daemon/internal/connector/**", "!$test"]
          deny:
            - {pkg: rainband/daemon/internal/connector, desc: only cli wires connectors in}
        product:
          files: ["**/daemon/**", "**/multilang/**", "**/shell-adapters/**", "!$test", "!**/*test/**"]
          deny:
            - {pkg: rainband/tests, desc: test helpers stay out of the product}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # A method that implements an interface is documented there.
      - {linters: [revive], text: "exported method"}
      - {linters: [revive], text: "^unused-parameter"}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
