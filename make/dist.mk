VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: dist

dist: build-lambdas ## Build release archives, container images and checksums into dist/; takes VERSION and PLATFORMS
	scripts/dist "$(VERSION)" $(PLATFORMS)
