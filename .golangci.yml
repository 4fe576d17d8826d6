version: "2"
linters:
  enable: [bodyclose, errorlint, nilerr, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
issues:
  max-same-issues: 0
formatters:
  enable: [gofmt]
