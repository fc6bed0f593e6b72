# `make help` lists the targets. Those of one area are in make/.

.DEFAULT_GOAL := help
.PHONY: help run test build

DATA ?= data
LISTEN ?= 127.0.0.1:8080

help: ## List the targets
	@grep -hE '^[a-z][a-z0-9-]*:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /|/' | awk -F'|' '{printf "  %-20s %s\n", $$1, $$2}'

run: bin/counterfoil ## Run the whole service on this machine (DATA=data LISTEN=127.0.0.1:8080)
	@exec bin/counterfoil serve --print-token --listen "$(LISTEN)" --data "$(DATA)"

test: ## Run the tests that need only Go
	AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test go test ./...

build: bin/counterfoil build-lambdas ## Build the command and the Lambda functions into bin/

.PHONY: bin/counterfoil # Go knows best when it is out of date.
bin/counterfoil:
	go build -o $@ ./cmd/counterfoil

include $(sort $(wildcard make/*.mk))
