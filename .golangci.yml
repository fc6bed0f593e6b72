version: "2"

run:
  build-tags: [aws, browser, node, sql, planted, bench]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        outbox:
          files: ["**/outbox/**"]
          deny:
            - pkg: github.com/aws
              desc: the device library imports nothing of AWS
        device:
          files: ["**/outbox/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/counterfoil/counterfoil/shared/wire
            - github.com/counterfoil/counterfoil/shared/row
          deny:
            - pkg: github.com/counterfoil/counterfoil/shared
              desc: the two ends share only wire and row
        service:
          files: ["**/shared/**", "**/functions/**", "!$test"]
          deny:
            - pkg: github.com/counterfoil/counterfoil/outbox
              desc: the two ends share only wire and row
    errcheck:
      # A write to a terminal or a client that has gone leaves nobody to tell.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-strings
        - name: errorf
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: var-declaration
        - name: var-naming
  exclusions:
    rules:
      # Code that writes checks its Close by hand; the rest have nothing to lose.
      - linters: [errcheck]
        text: 'Error return value of `.*\.(Close|Rollback)` is not checked'
      # A scratch file or folder that stays behind harms nothing.
      - linters: [errcheck]
        source: defer os\.Remove

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
