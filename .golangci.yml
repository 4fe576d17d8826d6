version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, gocyclo, nilerr, unconvert, unparam]
  settings:
    gocyclo:
      min-complexity: 15 # the most that is allowed, in tests too
    depguard:
      rules:
        members-side:
          list-mode: lax
          files:
            - "**/teammate/internal/{agent,joined,loop,model,remote,seat,tool,web,worker}/**"
            # The member's side imports these, so they must not bring the ledger with them.
            - "**/teammate/internal/{config,prose,sandbox,worktree}/**"
          allow: [baton/ledger/disk, baton/ledger/git]
          deny:
            - {pkg: baton/ledger, desc: &why "a member may be on another machine, and knows only a seat.Desk"}
            - {pkg: baton/mailbox, desc: *why}
            - {pkg: baton/teammate/tasks, desc: *why}
            - {pkg: baton/teammate/mergequeue, desc: *why}
            - {pkg: baton/teammate/site, desc: *why}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
