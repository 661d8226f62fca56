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
    # Imports run one way: cli, daemons, worker and connectors, foundations, multilang.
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
        foundations:
          files:
            - "**/daemon/internal/auth/**"
            - "**/daemon/internal/bundle/**"
            - "**/daemon/internal/cache/**"
            - "**/daemon/internal/config/**"
            - "**/daemon/internal/console/**"
            - "**/daemon/internal/deadletter/**"
            - "**/daemon/internal/deps/**"
            - "**/daemon/internal/durable/**"
            - "**/daemon/internal/gate/**"
            - "**/daemon/internal/hostport/**"
            - "**/daemon/internal/lograte/**"
            - "**/daemon/internal/scaffold/**"
            - "**/daemon/internal/sdkpath/**"
            - "**/daemon/internal/sqliteerr/**"
            - "**/daemon/internal/terminal/**"
            - "**/daemon/internal/topology/**"
            - "**/daemon/internal/watch/**"
            - "**/daemon/internal/yamlfile/**"
            - "!$test"
          deny:
            - {pkg: rainband/daemon/internal/worker, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/store, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/drpc, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/trial, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/cluster, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/nimbus, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/supervisor, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/observe, desc: the foundations know nothing that runs}
            - {pkg: rainband/daemon/internal/ui, desc: the foundations know nothing that runs}
        worker-and-connectors:
          files:
            - "**/daemon/internal/worker/**"
            - "**/daemon/internal/connector/**"
            - "**/daemon/internal/store/**"
            - "**/daemon/internal/drpc/**"
            - "**/daemon/internal/trial/**"
            - "!$test"
          deny:
            - {pkg: rainband/daemon/internal/cluster, desc: daemons import the worker and not the reverse}
            - {pkg: rainband/daemon/internal/nimbus, desc: daemons import the worker and not the reverse}
            - {pkg: rainband/daemon/internal/supervisor, desc: daemons import the worker and not the reverse}
            - {pkg: rainband/daemon/internal/observe, desc: daemons import the worker and not the reverse}
            - {pkg: rainband/daemon/internal/ui, desc: daemons import the worker and not the reverse}
        cluster:
          files:
            - "**/daemon/internal/cluster/**"
            - "!$test"
          deny:
            - {pkg: rainband/daemon/internal/nimbus, desc: daemons import their shared records and not the reverse}
            - {pkg: rainband/daemon/internal/supervisor, desc: daemons import their shared records and not the reverse}
            - {pkg: rainband/daemon/internal/observe, desc: daemons import their shared records and not the reverse}
            - {pkg: rainband/daemon/internal/ui, desc: daemons import their shared records and not the reverse}
        nimbus:
          files:
            - "**/daemon/internal/nimbus/**"
            - "!$test"
          deny:
            - {pkg: rainband/daemon/internal/supervisor, desc: the daemons meet in package cluster}
        supervisor:
          files:
            - "**/daemon/internal/supervisor/**"
            - "!$test"
          deny:
            - {pkg: rainband/daemon/internal/nimbus, desc: the daemons meet in package cluster}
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
