# For `promtool test rules`. In each test all is well for ten minutes, and then one alert fires.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="counterfoil"}', values: 1x10 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilDown"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_can_store', values: 1x10 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilDiskFull"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_disk_free_bytes', values: 50x10 5x20}
      - {series: 'counterfoil_disk_size_bytes', values: 100x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilDiskLow"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_request_duration_seconds_count{route="console",status="503"}', values: 0x10 1+1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilErrors"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_entries_total{outcome="retry"}', values: 0x10 1+1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilRetry"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_entries_total{outcome="rejected"}', values: 0+1x10 100+100x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilRejected"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_unauthorized_total', values: 0+1x10 100+100x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilUnauthorized"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_derive_failures_total', values: 0x10 1+1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilDeriveFailures"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_derive_lag_seconds_sum', values: 0+1x10 900+900x20}
      - {series: 'counterfoil_derive_lag_seconds_count', values: 0+1x31}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilDeriveLag"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_wake_up_failures_total', values: 0x10 1+1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilWakeUpFailures"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_janitor_finished_total', values: 0+4x10 40x400}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 400m
        exp_samples: [{labels: '{alertname="CounterfoilJanitorUnfinished"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_janitor_problems_total', values: 0x10 1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilJanitorProblems"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'counterfoil_oldest_notice_seconds', values: 60x10 3700x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="CounterfoilWebhooksOverdue"}', value: 1}]
