# The Android library. It has no example sender, so it is not one of CLIENTS.

ANDROID_TARGET = clients/android/target

# AndroidX comes from Google's repository, unless Maven's own repositories have it.
ANDROIDX_PROFILE = $(shell $(MVN) --quiet --file clients/pom.xml --non-recursive dependency:get -Dtransitive=false \
	-Dartifact=androidx.sqlite:sqlite:2.4.0:aar >/dev/null 2>&1 || echo --activate-profiles google)

.PHONY: check-android

check-android: install-kotlin bin/counterfoil ## Test the Android library on Robolectric, and compile the Kotlin examples of the docs
	rm -rf $(ANDROID_TARGET)
	scripts/kotlin-examples $(ANDROID_TARGET)/examples README.md docs/*.md
	$(MVN) --file clients/android/pom.xml $(ANDROIDX_PROFILE) test
