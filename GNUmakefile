# Each target gets the programs that it needs through internal/dev/scripts/with-tools.

MODULE := github.com/terraformproviderpubsub/terraform-provider-pubsub

# RELEASE names the provider's folder, where Terraform passes over a pre-release.
RELEASE := $(or $(patsubst v%,%,$(shell git describe --tags --abbrev=0 --match 'v[0-9]*' --exclude '*-*' 2>/dev/null)),0.1.0)
VERSION := $(RELEASE)$(addprefix +,$(shell git describe --always --dirty --exclude '*' 2>/dev/null))
STAMP := -ldflags '-s -w -X $(MODULE)/internal/base/version.stamped=$(VERSION)'

# Builds, tests, linters, generators and GoReleaser all compile with these
# settings, so each package is compiled once, and once more for the race detector.
COMPILE_FLAGS := -trimpath -gcflags=all=-dwarf=false
export GOFLAGS := $(strip $(filter-out $(COMPILE_FLAGS),$(shell go env GOFLAGS)) $(COMPILE_FLAGS))
export CGO_ENABLED := 0

# Terraform, gcloud and the cloud libraries otherwise look for a metadata server,
# check for updates and report usage. Go tests get the same from internal/dev/loopback.
export CHECKPOINT_DISABLE := 1
export GCE_METADATA_HOST := 127.0.0.1:9
export GCE_METADATA_IP := 127.0.0.1:9
export GCE_METADATA_ROOT := 127.0.0.1:9
export METADATA_SERVER_DETECTION := none
export NO_GCE_CHECK := true
export CLOUDSDK_CORE_CHECK_GCE_METADATA := false
export CLOUDSDK_AUTH_DISABLE_CREDENTIALS := true
export CLOUDSDK_CORE_DISABLE_USAGE_REPORTING := true
export CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK := true
export AWS_EC2_METADATA_DISABLED := true

WITH := internal/dev/scripts/with-tools
# CLI is any-terraform (whichever is at hand), terraform or tofu (the pinned ones).
CLI := any-terraform
PACKAGES := ./...
CLIENT_PACKAGES := ./internal/dev/clienttest/...
CLIENT_TOOLS := tofu terraform google-provider gcloud python-clients minio node chromium openssl

# The race detector needs cgo; the binaries that tests build do not.
GO_TEST := go test -count=1 -vet=off -timeout 20m
ifeq ($(RACE),1)
GO_TEST := env CGO_ENABLED=1 $(GO_TEST) -race -exec 'env CGO_ENABLED=0'
endif

sources = $(patsubst %/$(1),%,$(shell find internal examples emulator/kits -name node_modules -prune -o -name $(1) -print))
GO_MODULES = . $(call sources,go.mod)
NODE_MODULES := $(addsuffix /node_modules/.package-lock.json,$(call sources,package-lock.json))

# The kit's types are written by tsc.
KIT_MODULES := $(filter internal/dev/tools/% emulator/kits/%,$(NODE_MODULES))
RELEASE_TARGETS = $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)

TFPLUGINDOCS := $(WITH) terraform tfplugindocs -- tfplugindocs

.DEFAULT_GOAL := help
.PHONY: help build install packages wrap-archives demo test test-tofu test-clients test-crash bench generate tools clean
.PHONY: lint lint-go vet lint-js lint-python lint-scripts check-bench check-docs check-release check-tidy

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## /\1 /p' GNUmakefile | while read -r name text; do printf '  make %-14s %s\n' "$$name" "$$text"; done

demo: build ## Apply the quickstart, and watch orders arrive by pull, push and export
	@$(WITH) $(CLI) -- go run ./internal/dev/demo .build/pubsub-emulator .build/terraform-provider-pubsub examples/quickstart

build: ## Build the emulator and the provider into .build/
	go build $(STAMP) -o .build/ . ./emulator/cmd/pubsub-emulator

install: build ## Install the emulator in GOBIN, and the provider where Terraform and OpenTofu find it
	@internal/dev/scripts/install .build

packages: ## Build the archives, npm packages and wheels into .build/packages/ (RELEASE_TARGETS=all)
	$(WITH) goreleaser -- internal/dev/scripts/build-archives $(RELEASE) '$(RELEASE_TARGETS)'
	$(MAKE) --no-print-directory wrap-archives

wrap-archives: $(KIT_MODULES)
	$(WITH) node python-clients -- internal/dev/scripts/build-packages $(RELEASE)

test: ## Run the unit and acceptance tests (RACE=1, CLI=terraform, PACKAGES=..., TEST_FLAGS=...)
	TF_ACC=1 $(WITH) $(CLI) -- $(GO_TEST) $(PACKAGES) $(TEST_FLAGS)

test-tofu: ## Run the provider's tests on OpenTofu
	TF_ACC=1 $(WITH) tofu -- $(GO_TEST) ./provider/... $(TEST_FLAGS)

test-clients: $(NODE_MODULES) ## Test with the vendors' own clients, MinIO and a browser
	$(WITH) $(CLIENT_TOOLS) -- $(GO_TEST) -tags clients $(CLIENT_PACKAGES) $(TEST_FLAGS)

test-crash: ## Kill a busy emulator 2,000 times, and check that nothing is lost
	go test ./emulator/crashtest -count=1 -rounds 2000 -timeout 4h

bench: internal/dev/clienttest/google/node_modules/.package-lock.json ## Measure throughput, latency and memory (BENCH_FLAGS=...)
	$(WITH) $(CLI) node -- go -C internal/dev/bench run . $(BENCH_FLAGS)

lint: lint-go vet lint-js lint-python lint-scripts ## Run golangci-lint, go vet, tsc, mypy, actionlint and shellcheck

# A cache that is shared by checkouts would report findings in the files of another.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/.build/golangci-lint
lint-go:
	$(WITH) golangci-lint -- internal/dev/scripts/each-module '$(GO_MODULES)' golangci-lint run ./...

vet:
	internal/dev/scripts/each-module '$(GO_MODULES)' go vet -tags clients,integration ./...

lint-js: $(NODE_MODULES)
	for project in $(call sources,tsconfig.json); do \
		$(WITH) node -- internal/dev/tools/node_modules/.bin/tsc --project $$project --allowJs --checkJs --noEmit || exit; \
	done

lint-python:
	$(WITH) python-clients -- sh -c '"$$PYTHON_WITH_CLIENTS" -m mypy --strict --cache-dir .build/mypy emulator/kits/python'

lint-scripts:
	$(WITH) actionlint shellcheck -- actionlint .github/workflows/*.yml
	$(WITH) shellcheck -- shellcheck .ci/run emulator/entrypoint.sh internal/dev/scripts/*

generate: ## Write docs/ from templates/, examples/ and the provider's schema
	$(TFPLUGINDOCS) generate --provider-name pubsub

check-bench: ## Check that the benchmark still runs
	cd internal/dev/bench && go test -count=1 -vet=off .

check-docs: ## Check that docs/ is fresh and valid for the registry
	rm -rf .build/docs
	$(TFPLUGINDOCS) generate --provider-name pubsub --rendered-website-dir .build/docs >/dev/null
	@diff -ru docs .build/docs || { echo 'docs/ is stale: run "make generate" and commit the result' >&2; exit 1; }
	$(TFPLUGINDOCS) validate --provider-name pubsub >.build/validate.log 2>&1 || { grep -v '\[DEBUG]' .build/validate.log; exit 1; }

check-release: packages $(NODE_MODULES) ## Install each package in an empty folder, and run its tutorial (COMPILE_TARGETS=...)
	$(WITH) goreleaser $(CLI) -- internal/dev/scripts/check-release $(RELEASE) '$(COMPILE_TARGETS)'
	$(WITH) tofu terraform google-provider node gcloud python-clients -- $(GO_TEST) -tags clients ./internal/dev/packagetest $(TEST_FLAGS)

.PHONY: image check-image
IMAGE_ARCH = $(shell go env GOHOSTARCH)
IMAGE = .build/packages/pubsub-emulator-image_$(RELEASE)_linux_$(IMAGE_ARCH).tar

image: ## Build the container image into .build/packages/ (IMAGE_ARCH=amd64 or arm64)
	GOOS=linux GOARCH=$(IMAGE_ARCH) go build $(STAMP) -o .build/image/ ./emulator/cmd/pubsub-emulator
	$(WITH) podman -- internal/dev/scripts/build-image .build/image/pubsub-emulator $(IMAGE_ARCH) $(RELEASE) $(IMAGE)

# The tests run as root, so they are compiled beforehand.
check-image: image internal/dev/imagetest/node_modules/.package-lock.json ## Run that image with Podman and Testcontainers
	go -C internal/dev/imagetest test -c -vet=off -o '$(CURDIR)/.build/image/'
	$(WITH) podman node -- internal/dev/scripts/with-podman env -C internal/dev/imagetest \
		'$(CURDIR)/.build/image/imagetest.test' -test.timeout 5m -archive '$(CURDIR)/$(IMAGE)' $(TEST_FLAGS)

check-tidy: ## Check that every go.mod is tidy
	for module in $(GO_MODULES); do go -C $$module mod tidy -diff || exit; done

tools: $(NODE_MODULES) ## Download every program and module that the other targets would
	$(WITH) golangci-lint actionlint shellcheck goreleaser $(CLIENT_TOOLS) -- true
	for module in $(GO_MODULES); do go -C $$module mod download || exit; done

clean: ## Remove what was built or downloaded
	rm -rf .build .tools $(dir $(NODE_MODULES))

%/node_modules/.package-lock.json: %/package-lock.json
	$(WITH) node -- npm --prefix $* ci --ignore-scripts --no-audit --no-fund --no-update-notifier
