# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="straum",instance="ill"}', values: 0x30}
      - {series: 'straum_ready{instance="ill"}', values: 0x30}
      - {series: 'straum_failures_total{instance="ill"}', values: 0+1x30}
      - {series: 'straum_wal_retained_bytes{instance="ill"}', values: 3x30}
      - {series: 'straum_max_retained_wal_bytes{instance="ill"}', values: 4x30}
      - {series: 'straum_memory_bytes{instance="ill"}', values: 3x30}
      - {series: 'straum_max_memory_bytes{instance="ill"}', values: 4x30}
      - {series: 'straum_unpublished_partition{instance="ill"}', values: 1x30}
      - {series: 'straum_spec_outdated{instance="ill"}', values: 1x30}
      - {series: 'straum_ask_errors_total{instance="ill",code="504"}', values: 0+1x30}
      # One reload and some wrong asks are no cause for alarm.
      - {series: 'straum_ready{instance="well"}', values: 1x20 0x3 1x5}
      - {series: 'straum_failures_total{instance="well"}', values: 0x20 1x9}
      - {series: 'straum_ask_errors_total{instance="well",code="400"}', values: 0+9x30}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 24m
        exp_samples: [{labels: '{instance="ill"}', value: 8}]
