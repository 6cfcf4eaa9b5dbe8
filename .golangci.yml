version: "2"

run:
  allow-parallel-runners: true
  build-tags: [acceptance, soak]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, misspell, modernize, nolintlint, revive, unconvert, unparam]
  exclusions:
    generated: lax
    presets: [std-error-handling]
  settings:
    errcheck:
      # It fails the test itself, and returns the error only for a closer look.
      exclude-functions: ["(*pairhub/browser/browsertest.Tab).Fails", "(*pairhub/hub/hubtest.Caller).Fails"]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: transports, then hub, then registry, events and
    # browser, then wire and command.
    depguard:
      rules:
        wire:
          files: ["**/hub/wire/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        below-the-hub:
          files: ["**/registry/*.go", "**/hub/events/*.go", "**/hub/command/*.go", "!$test"]
          list-mode: lax
          allow: [pairhub/hub/wire, pairhub/hub/command, pairhub/hub/store]
          deny: [{ pkg: pairhub, desc: "registry, events and browser know neither each other nor the hub" }]
        browser:
          files: ["**/browser/*.go", "**/browser/**/*.go", "!$test"]
          list-mode: lax
          allow: [pairhub/hub/wire, pairhub/hub/command, pairhub/browser]
          deny: [{ pkg: pairhub, desc: "registry, events and browser know neither each other nor the hub" }]
        hub:
          files: ["**/hub/*.go", "!$test"]
          list-mode: lax
          allow: [pairhub/hub/wire, pairhub/hub/command, pairhub/hub/events, pairhub/hub/hostpath, pairhub/hub/store, pairhub/registry]
          deny: [{ pkg: pairhub, desc: "the hub knows no transport, and reaches a browser through wire.Browser" }]
        transports:
          files: ["**/hub/api/*.go", "**/hub/mcp/*.go", "**/web/*.go", "!$test"]
          deny:
            - { pkg: pairhub/registry, desc: "transports go through the hub" }
            - { pkg: pairhub/browser, desc: "transports go through the hub" }
        rod:
          files: ["!**/browser/*.go", "!**/browser/**/*.go", "!**/cmd/pairbench/*.go", "!$test"]
          deny: [{ pkg: github.com/go-rod/rod, desc: "rod stays under browser" }]
        ngrok:
          files: ["!**/hub/tunnel/*.go", "!**/hub/tunnel/**/*.go"]
          deny: [{ pkg: golang.ngrok.com, desc: "ngrok stays in hub/tunnel" }]
        nats:
          files: ["!**/hub/cluster/*.go", "!**/hub/cluster/**/*.go"]
          deny: [{ pkg: github.com/nats-io, desc: "NATS stays in hub/cluster" }]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pairhub]
