# Prometheus alert rules for `counterfoil serve`. Each summary says what to do.
groups:
  - name: counterfoil
    rules:
      - alert: CounterfoilDown
        expr: up{job="counterfoil"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The service does not answer. Devices keep their rows. See journalctl -u counterfoil.
      - alert: CounterfoilDiskFull
        expr: counterfoil_can_store == 0
        labels: {severity: critical}
        annotations:
          summary: The disk is full or failing, so uploads wait on their devices. Make room; no restart is needed.
      - alert: CounterfoilDiskLow
        expr: counterfoil_disk_free_bytes / counterfoil_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Under a tenth of the disk is free. Make room.
      - alert: CounterfoilErrors
        expr: sum without (route, status) (increase(counterfoil_request_duration_seconds_count{status=~"5.."}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: For ten minutes, requests got a 5xx. Read the errors in the log. If there are none, raise --in-flight-mib.
      - alert: CounterfoilRetry
        expr: increase(counterfoil_entries_total{outcome="retry"}[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Uploads cannot be stored, and devices are told to retry. Read the errors in the log, and check the clock.
      - alert: CounterfoilRejected
        expr: increase(counterfoil_entries_total{outcome="rejected"}[5m]) >= 100
        labels: {severity: warning}
        annotations:
          summary: A surge of rejected entries, now stuck on devices. The Devices page says why.
      - alert: CounterfoilUnauthorized
        expr: increase(counterfoil_unauthorized_total[5m]) >= 100
        labels: {severity: warning}
        annotations:
          summary: A surge of 401s. Look for a withdrawn secret, or a change of issuer or audience.
      - alert: CounterfoilDeriveFailures
        expr: increase(counterfoil_derive_failures_total[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Runs fail to derive. Find "derive failed" in the log.
      - alert: CounterfoilDeriveLag
        expr: rate(counterfoil_derive_lag_seconds_sum[10m]) / rate(counterfoil_derive_lag_seconds_count[10m]) > 600
        labels: {severity: warning}
        annotations:
          summary: Summaries are over ten minutes behind. Mend any errors in the log, or use a faster machine.
      - alert: CounterfoilWakeUpFailures
        expr: increase(counterfoil_wake_up_failures_total[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The queue of runs to derive is full, so summaries wait for the janitor.
      - alert: CounterfoilJanitorUnfinished
        expr: increase(counterfoil_janitor_finished_total[10m]) == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: No pass has ended with nothing left to do for six hours. Erasures and final months wait. Find "janitor" in the log.
      - alert: CounterfoilJanitorProblems
        expr: increase(counterfoil_janitor_problems_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The janitor could not deal with something. Find "janitor problem" in the log.
      - alert: CounterfoilWebhooksOverdue
        expr: counterfoil_oldest_notice_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: A webhook has been undelivered for over an hour. See the Webhooks page.
