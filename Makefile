# The ngrok SDK warns that older Go releases trust a compromised CA.
export GOTOOLCHAIN := go1.27.3

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

# Tools are built from their Go modules, each in a folder named for its version.
TOOLS ?= $(CURDIR)/.tools
GOLANGCI := $(TOOLS)/v2.15.0/golangci-lint
TEMPL := $(TOOLS)/v0.3.1118/templ
NATS_SERVER := $(TOOLS)/v2.15.3/nats-server
LINTERS := .lint/node_modules
FIXTURES := hub/hubtest/testdata/node_modules

.PHONY: build run install dist soak acceptance test bench lint lint-go lint-js lint-templ lint-docs generate

PREFIX ?= /usr/local
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

build:
	$(GO_BUILD) -o bin/pairhub ./cmd/pairhub

run: build
	@.ci/need chromium
	@bin/pairhub pair-agent --headless
	@bin/pairhub dashboard

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/pairhub "$(DESTDIR)$(PREFIX)/bin/pairhub"
	@$(call completion,bash,bash-completion/completions,pairhub)
	@$(call completion,zsh,zsh/site-functions,_pairhub)
	@$(call completion,fish,fish/vendor_completions.d,pairhub.fish)

# completion SHELL,FOLDER,FILE
completion = install -d "$(DESTDIR)$(PREFIX)/share/$2" && bin/pairhub completion $1 >"$(DESTDIR)$(PREFIX)/share/$2/$3"

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
	  name=pairhub-$(VERSION)-$$platform; echo "Building $$name"; mkdir -p dist/$$name; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} $(GO_BUILD) -o dist/$$name/ ./cmd/pairhub; \
	  cp -R $(wildcard *.md LICENSE*) docs dist/$$name; \
	  tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz >SHA256SUMS

# Twenty minutes. SOAK passes flags, as in SOAK="-duration 2m -kills 10 -run Kills".
soak: build
	@.ci/need chromium
	go test -tags soak -count 1 -timeout 0 -v ./hub/soak $(SOAK)

GITEA_VERSION := 1.25.5
GITEA ?= $(or $(shell command -v gitea),$(TOOLS)/gitea-$(GITEA_VERSION)/bin/gitea)
# Debian's python3.11-doc. Without it, the comparison on real pages is left out.
PYTHON_DOCS ?= /usr/share/doc/python3.11/html
COMPARED_PAGES = $(wildcard $(addprefix $(PYTHON_DOCS)/,index.html search.html library/json.html library/stdtypes.html))

acceptance: build $(GITEA)
	@.ci/need chromium
	GITEA=$(abspath $(GITEA)) go test -tags acceptance -count 1 -v ./hub/acceptance
	PAIRHUB_COMPARE_URLS="$(addprefix file://,$(COMPARED_PAGES))" \
	  go test -tags acceptance -count 1 -v -run TestSnapshotAgreesOnGivenPages ./browser/page

test: build $(FIXTURES) $(NATS_SERVER)
	@.ci/need chromium headless-shell xvfb curl cc
	PAIRHUB_TEST_NATS_SERVER=$(NATS_SERVER) go test -race -p 2 -timeout 40m ./...

# BENCH holds flags, as in: make bench BENCH="--suites snapshot --reps 5"
bench: build
	@.ci/need chromium node bench-pages
	$(GO_BUILD) -o bin/pairbench ./cmd/pairbench
	@bin/pairbench $(BENCH)

lint: lint-go lint-js lint-templ lint-docs

lint-go: $(GOLANGCI)
	$(GOLANGCI) run

lint-js: $(LINTERS)
	$(LINTERS)/.bin/biome ci --error-on-warnings --config-path .biome.json .
	$(LINTERS)/.bin/tsc --checkJs -p .lint

lint-templ: $(TEMPL)
	$(TEMPL) generate -check -path web

lint-docs:
	@go run ./hub/command/reference | diff -u docs/commands.md - || { echo "docs/commands.md is stale: run make generate"; exit 1; }

generate: $(TEMPL)
	go run ./hub/command/reference > docs/commands.md
	$(TEMPL) generate -path web

%/node_modules: %/package-lock.json
	@.ci/need node
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

$(TOOLS)/%/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(TOOLS)/%/templ:
	GOBIN=$(@D) go install github.com/a-h/templ/cmd/templ@$*

$(TOOLS)/%/nats-server:
	GOBIN=$(@D) go install github.com/nats-io/nats-server/v2@$*

$(TOOLS)/gitea-%/bin/gitea:
	@command -v micromamba >/dev/null || { echo "Gitea $* is needed. Install micromamba, or get Gitea from" \
	  "https://dl.gitea.com/gitea/$*/ and run: make acceptance GITEA=/path/to/gitea"; exit 1; }
	micromamba create -y -q -p $(TOOLS)/gitea-$* -c conda-forge gitea=$*
