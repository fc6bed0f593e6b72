CLIENTS += kotlin

# These flags make a JVM start quickly, which matters more to a build than its top speed.
MVN = MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m $$MAVEN_OPTS" mvn --batch-mode --no-transfer-progress $(MVN_FLAGS)
KOTLIN_MVN = $(MVN) --file clients/kotlin/pom.xml
KOTLIN_TARGET = clients/kotlin/target
KOTLIN_SOURCES = clients/pom.xml clients/kotlin/pom.xml clients/kotlin/send-kotlin $(shell find clients/kotlin/src/main clients/kotlin/src/example)
KOTLIN_BUILT = $(CURDIR)/bin/kotlin

# build-kotlin MAVEN-ARGUMENTS: packages the library afresh, and copies it to bin/ with its example.
define build-kotlin
	rm -rf $(KOTLIN_TARGET) bin/kotlin bin/send-kotlin
	$(KOTLIN_MVN) $(1) package
	mkdir -p bin/kotlin
	cd $(KOTLIN_TARGET) && cp -R example dependency/*.jar counterfoil-outbox-dev*.jar .flattened-pom.xml "$(KOTLIN_BUILT)"
	cp clients/kotlin/send-kotlin bin/send-kotlin
endef

.PHONY: check-kotlin format-kotlin install-kotlin dist-kotlin

bin/send-kotlin: $(KOTLIN_SOURCES)
	$(call build-kotlin,--quiet -Dmaven.test.skip)

check-kotlin:
	$(call build-kotlin,ktlint:check)

format-kotlin: ## Let ktlint format the Kotlin sources
	$(KOTLIN_MVN) --quiet ktlint:format

install-kotlin: bin/send-kotlin ## Put the Kotlin outbox in your local Maven repository, as version dev
	$(KOTLIN_MVN) --quiet install:install-file -DpomFile="$(KOTLIN_BUILT)/.flattened-pom.xml" \
		-Dfile="$(KOTLIN_BUILT)/counterfoil-outbox-dev.jar" -Dsources="$(KOTLIN_BUILT)/counterfoil-outbox-dev-sources.jar"

# The Android library is built with it.
dist-kotlin:
	rm -rf $(KOTLIN_TARGET) $(ANDROID_TARGET)
	$(MVN) --file clients/pom.xml $(ANDROIDX_PROFILE) --projects kotlin,android --quiet deploy -Drevision="$(VERSION)" \
		-Dmaven.test.skip -Dmaven.install.skip -DaltDeploymentRepository="dist::file:$(DIST_DIR)/maven"
