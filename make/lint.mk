GO_MODULES = $(dir $(wildcard go.mod */go.mod))
VULN_DB ?= https://vuln.go.dev

.PHONY: lint lint-go lint-js lint-aws lint-scripts lint-api vulncheck

lint: lint-go lint-js lint-aws lint-scripts lint-api ## Check Go, JavaScript, the template, the scripts and the public Go API (installs its tools)

# Each checkout has its own lint cache. The cache holds findings under absolute paths, so a shared
# one answers with another checkout's files, and fails once they are gone.
lint-go: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/golangci-lint-cache
lint-go:
	@.ci/install golangci-lint
	for module in $(GO_MODULES); do \
		(cd $$module && go vet -tags aws,browser,node,planted,bench,sql ./... && "$(CURDIR)/.tools/bin/golangci-lint" run --config "$(CURDIR)/.golangci.yml") || exit 1; \
	done

lint-js: bench-node
	@.ci/install tsc
	.tools/bin/tsc --project tsconfig.json
	.tools/bin/tsc --project bench/powertools

lint-aws:
	@.ci/install cfn-lint
	.tools/bin/cfn-lint template.yaml

lint-scripts:
	@.ci/install actionlint shellcheck
	.tools/bin/actionlint -shellcheck .tools/bin/shellcheck
	.tools/bin/shellcheck .ci/run .ci/install scripts/* clients/kotlin/send-kotlin

lint-api:
	@.ci/install apidiff
	scripts/check-api

# Not part of lint: it needs the network, and its answer changes while the code does not.
vulncheck: ## Look for known vulnerabilities in what ships (needs Go's database, or a copy as VULN_DB)
	@.ci/install govulncheck
	.tools/bin/govulncheck -db "$(VULN_DB)" ./cmd/counterfoil ./functions/... ./outbox/...
