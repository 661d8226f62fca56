# `make help` lists the targets.

TOOLS := $(CURDIR)/.tools
need := scripts/tools.sh

TEST_TOOLS := go chromium python3 node npm ruby bundler minitest gawk ps netns java zookeeper ensemble kafka redis postgres python multilang
TEST_TOOLS += git unprivileged-python python-wheel python-lint node-lint
GO_PACKAGES ?= ./...
GO_TEST_FLAGS ?=
# The benchmarks to run, by name (default: all), and the text that they count (default: a generated one).
BENCH ?=
TEXT ?=
BENCH_FLAGS ?=
PEER_BENCH := peers,latency,classic,workers,events,10kb,1mb,chain,fan-out,skew
KILLS ?= 200
FAULTS ?= 500
SEED ?= 1
DURATION ?= 30m
TOPOLOGIES ?= 50
PREFIX ?= $(HOME)/.local
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
WHEEL_PYTHON ?=

# Every target compiles as a release does, so the tests see what ships, and each package is compiled once.
export CGO_ENABLED := $(if $(findstring -race,$(GO_TEST_FLAGS)),1,0)
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS 2>/dev/null)) -trimpath

# A copy of the source that is no clone has no commit, and gets the earliest date that a wheel can hold.
git = $(shell test -e .git && git $(1) 2>/dev/null)
STAMP = -X rainband/daemon/internal/cli.commit=$(call git,describe --always --dirty --abbrev=12 --exclude='*')
SOURCE_DATE_EPOCH ?= $(or $(call git,log -1 --no-show-signature --format=%ct),315532800)

.NOTPARALLEL:
.PHONY: build install dist demo test test-kills chaos soak test-go test-python test-node test-ruby bench bench-peers tools clean help
.PHONY: fuzz lint lint-go lint-python lint-node lint-ruby lint-shell

build: ## Build bin/rainband
	@$(need) go
	go build -buildvcs=false -ldflags '$(STAMP)' -o bin/rainband ./daemon/cmd/rainband

install: build ## Put the binary in ~/.local/bin: make install [PREFIX=folder]
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/rainband '$(DESTDIR)$(PREFIX)/bin/rainband'

dist: ## Make the archives and SDK packages in dist/: make dist [TARGETS=linux/amd64]
	@$(need) go node npm ruby $(if $(WHEEL_PYTHON),,python3 python-wheel)
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) go run ./scripts/dist -ldflags '$(STAMP)' \
		-python '$(or $(WHEEL_PYTHON),$(TOOLS)/python-wheel/bin/python)' $(TARGETS)

demo: build ## Run the word count; needs only Go and Python
	@$(need) python3
	bin/rainband run examples/wordcount

test: test-python test-node test-ruby test-go ## Run every test, after setting up what they need

test-go:
	@$(need) $(TEST_TOOLS)
	go test -count=1 -timeout=30m $(GO_TEST_FLAGS) $(GO_PACKAGES)

test-kills: ## The long proof of exactly-once: make test-kills [KILLS=200] [SEED=1]
	@$(need) $(TEST_TOOLS)
	RAINBAND_KILLS=$(KILLS) RAINBAND_SEED=$(SEED) go test -count=1 -timeout=2h -v -run RandomKills ./tests/state ./tests/clusterstate

chaos: ## The long fault run, which needs root for partitions and full disks: make chaos [FAULTS=500] [SEED=1]
	@$(need) go python3 node ruby ps netns java ensemble postgres
	RAINBAND_FAULTS=$(FAULTS) RAINBAND_SEED=$(SEED) go test -count=1 -timeout=0 -v -run FaultsLoseNothing ./tests/chaos

soak: ## Look for leaks, on Linux: make soak [DURATION=30m] [TOPOLOGIES=50] [LEAK=tuples]
	@$(need) go python3 node ruby ps java zookeeper postgres
	RAINBAND_TOPOLOGIES=$(TOPOLOGIES) RAINBAND_SOAK=$(DURATION) RAINBAND_SOAK_LEAK=$(LEAK) go test -count=1 -timeout=0 -v -tags soak ./tests/soak

fuzz: ## Fuzz the parsers: make fuzz [FUZZTIME=20s] [FUZZ=pattern]
	@$(need) go
	scripts/fuzz.sh '$(or $(FUZZTIME),20s)' '$(FUZZ)'

test-python:
	@$(need) python3 python
	cd python && $(TOOLS)/python/bin/python -m pytest -q

test-node:
	@$(need) node npm
	cd node && npm test

test-ruby:
	@$(need) ruby minitest
	cd ruby && ruby -Ilib -Itest test/all.rb

lint: lint-go lint-python lint-node lint-ruby lint-shell ## Lint all code and type-check the SDKs; lint-go and so on do one language

lint-go:
	@$(need) go golangci
	$(TOOLS)/golangci/bin/golangci-lint run $(GO_PACKAGES)

lint-python:
	@$(need) python3 python-lint
	$(TOOLS)/python-lint/bin/ruff check
	$(TOOLS)/python-lint/bin/ruff format --check
	$(TOOLS)/python-lint/bin/mypy

lint-node:
	@$(need) node node-lint
	$(TOOLS)/node-lint/node_modules/.bin/eslint --max-warnings 0
	$(TOOLS)/node-lint/node_modules/.bin/tsc
	$(TOOLS)/node-lint/node_modules/.bin/tsc --project daemon/internal/ui

lint-ruby:
	@$(need) ruby rubocop
	rubocop
	ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -I ruby/sig validate --silent

lint-shell:
	@$(need) shellcheck
	find . -name '.?*' -prune -o -name node_modules -prune -o -name '*.sh' -exec shellcheck .ci/run {} +

bench: build ## Run the benchmarks: make bench [BENCH=name,name] [TEXT=file]
	@$(need) python3 node ruby ps java javac zookeeper kafka redis postgres python multilang storm
	RAINBAND_TEST_BINARY=$(CURDIR)/bin/rainband go run ./bench -only '$(BENCH)' -text '$(TEXT)' $(BENCH_FLAGS)

bench-peers: build ## Run Rainband against its peers: make bench-peers [BENCH=name,name] [TEXT=file]
	@$(need) python3 ps java javac zookeeper python multilang
	@for peer in storm pyflink bytewax pathway; do $(need) $$peer || echo "$$peer could not be installed, and is not measured" >&2; done
	RAINBAND_TEST_BINARY=$(CURDIR)/bin/rainband go run ./bench -only '$(or $(BENCH),$(PEER_BENCH))' -text '$(TEXT)' $(BENCH_FLAGS)

tools: ## Set up the test packages and the linters
	@$(need) $(TEST_TOOLS) golangci rubocop shellcheck

clean: ## Remove what was built, and the fetched tools
	rm -rf bin dist .tools

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-11s %s\n", $$1, $$2 }' Makefile
