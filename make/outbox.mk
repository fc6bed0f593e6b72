.PHONY: bench-outbox outbox-android

bench-outbox: ## Measure the outbox with 1,000,000 rows (a few minutes, 1 GB of disk)
	go test ./outbox -run '^$$' -bench Kept -timeout 30m
	go test ./outbox -run '^$$' -bench 'Drain|SeqOrder' -benchtime 1x -timeout 30m
	go test ./outbox -run 'ASlowLink|ALinkThatLoses' -full-budgets -v

outbox-android: ## Check that the device library builds for Android on arm64
	GOOS=android GOARCH=arm64 CGO_ENABLED=0 go build ./outbox/...
