CLIENTS += typescript

TYPESCRIPT = clients/typescript
TYPESCRIPT_NPM = npm --silent --prefix $(TYPESCRIPT)
TYPESCRIPT_MODULES = $(TYPESCRIPT)/node_modules/go.mod
TYPESCRIPT_SQLITE = $(TYPESCRIPT)/node_modules/better-sqlite3/build/Release/better_sqlite3.node
TYPESCRIPT_BUILT = $(TYPESCRIPT)/dist/index.js

.PHONY: check-typescript dist-typescript till

# The empty go.mod keeps `go test ./...` out of the folder, where one package ships Go code.
$(TYPESCRIPT_MODULES): $(TYPESCRIPT)/package-lock.json
	$(TYPESCRIPT_NPM) ci --ignore-scripts --loglevel error
	touch $@

# This compiles against the headers of the Node that is installed, so nothing comes from outside the registry.
# Optimizing would take minutes, and only the example and the tests use this build.
$(TYPESCRIPT_SQLITE): $(TYPESCRIPT_MODULES)
	cd $(TYPESCRIPT)/node_modules/better-sqlite3 && CFLAGS=-O0 CXXFLAGS=-O0 npm run --silent build-release -- \
		--silent --jobs 2 --nodedir "$$(node -p 'path.resolve(process.execPath, "../..")')" >/dev/null
	touch $@

$(TYPESCRIPT_BUILT): $(TYPESCRIPT_MODULES) $(TYPESCRIPT)/tsconfig.json $(shell find $(TYPESCRIPT)/src)
	rm -rf $(TYPESCRIPT)/dist
	$(TYPESCRIPT_NPM) run build

bin/send-typescript: $(TYPESCRIPT_BUILT) $(TYPESCRIPT_SQLITE)
	mkdir -p bin
	ln -sf ../$(TYPESCRIPT)/example/send.js $@

check-typescript: bin/send-typescript bin/counterfoil
	@.ci/install chromium firefox webkit
	$(TYPESCRIPT_NPM) run lint
	$(TYPESCRIPT_NPM) test

dist-typescript: $(TYPESCRIPT_BUILT)
	node $(TYPESCRIPT)/pack.js "$(VERSION)" "$(DIST_DIR)"

till: $(TYPESCRIPT_BUILT) ## Serve the example web till at http://127.0.0.1:5173 (needs Node)
	@$(TYPESCRIPT_NPM) run till
