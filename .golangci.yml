version: "2"
run:
  allow-parallel-runners: true
  build-tags: [e2e, soak]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocognit, gocritic, misspell, nolintlint, revive, testifylint, thelper, unconvert, unparam, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # These are whole tests, which a table runs against each front end.
      - {path: kube/e2e, linters: [thelper], source: "^func test[A-Z]"}
      - {linters: [thelper], source: 'inCluster\(t, func'} # the body of a test, as with synctest.Test
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/accelfit/accelfit]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
