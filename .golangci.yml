version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, gocyclo, nilerr, unconvert, unparam]
  settings:
    gocyclo:
      min-complexity: 15 # the most that is allowed, in tests too
    depguard:
      rules:
        working-side:
          list-mode: lax
          files:
            - "**/teammate/{agent,loop,model,tool,web,worker}/**"
            - "**/teammate/cluster/{joined,remote}/**"
            # The working side imports these, so they must not bring the ledger with them.
            - "**/teammate/*.go"
            - "**/teammate/{config,prose,sandbox,secret,trust,workspace}/**"
            - "!$test"
          allow: [baton/ledger/disk, baton/ledger/git]
          deny:
            - {pkg: baton/ledger, desc: &why "a worker may be on another machine, and knows only a Coordinator and an Attempt"}
            - {pkg: baton/mailbox, desc: *why}
            - {pkg: baton/teammate/tasks, desc: *why}
            - {pkg: baton/teammate/mergequeue, desc: *why}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
