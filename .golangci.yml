version: "2"

run:
  tests: true
  build-tags:
    - clients
    - integration

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - predeclared
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Each folder of internal/ is a layer, listed here from the lowest up. It may import its own
    # layer and lower ones. Tests and internal/dev may import anything, since they start emulators.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/internal/base/**", "!$test"]
          allow:
            - &base github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base
          deny: &higher
            - pkg: github.com/terraformproviderpubsub/terraform-provider-pubsub/
              desc: imports must point down the layers that .golangci.yml lists
        spec:
          list-mode: lax
          files: ["**/internal/spec/**", "!$test"]
          allow:
            - *base
            - &spec github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec
          deny: *higher
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          allow:
            - *base
            - *spec
            - &store github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store
          deny: *higher
        content:
          list-mode: lax
          files: ["**/internal/content/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - &content github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content
          deny: *higher
        broker:
          list-mode: lax
          files: ["**/internal/broker/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - *content
            - &broker github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker
          deny: *higher
        # The broker's own package imports those under it, and never the other way round.
        under-the-broker:
          list-mode: lax
          files: ["**/internal/broker/*/*.go", "!**/brokertest/**", "!$test"]
          deny:
            - pkg: github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker$
              desc: the packages under the broker do not import it
        delivery:
          list-mode: lax
          files: ["**/internal/delivery/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - *content
            - *broker
            - &delivery github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery
          deny: *higher
        cloud:
          list-mode: lax
          files: ["**/internal/cloud/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - *content
            - *broker
            - *delivery
            - &cloud github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud
          deny: *higher
        api:
          list-mode: lax
          files: ["**/internal/api/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - *content
            - *broker
            - *delivery
            - *cloud
            - &api github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api
          deny: *higher
        applications:
          list-mode: lax
          files: ["**/internal/{console,seed,monitor,client,datadir,port}/**", "!$test"]
          allow:
            - *base
            - *spec
            - *store
            - *content
            - *broker
            - *delivery
            - *cloud
            - *api
            - &console github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/console
            - &seed github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/seed
            - &monitor github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/monitor
            - &client github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client
            - &datadir github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/datadir
            - &port github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port
          deny: *higher
    gocritic:
      disable-all: true
      # An if or a switch does not hide a call in its header.
      enabled-checks: [initClause]
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Closing what was only read, and printing to a terminal, cannot usefully fail.
      - std-error-handling
    rules:
      # A test's table reads better with one case a line.
      - path: _test\.go
        linters: [lll]
      # A struct tag cannot span lines. kong expands each variable for each flag, so help in variables slows every start.
      - source: 'help:"'
        linters: [lll]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
