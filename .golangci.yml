version: "2"
linters:
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
