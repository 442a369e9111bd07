# Alerts on Straum's /metrics. docs/operations.md gives the fix for each cause.
groups:
  - name: straum
    rules:
      - alert: StraumDown
        # Set this to your job's name. The Helm chart's is that of the Service.
        expr: up{job=~".*straum.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: StraumNotReady
        expr: straum_ready == 0
        # Set this above the time of a load.
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready; /readyz says why."

      - alert: StraumKeepsStartingOver
        expr: increase(straum_failures_total[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps failing, and each load reads every table."

      - alert: StraumHoldsWAL
        expr: straum_wal_retained_bytes / straum_max_retained_wal_bytes > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds over half of --max-retained-wal; look for a long transaction."

      - alert: StraumNearsItsMemory
        expr: straum_memory_bytes / straum_max_memory_bytes > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The views of {{ $labels.instance }} leave no room for a second copy; straum_view_bytes shows the largest."

      - alert: StraumPartitionUnpublished
        expr: straum_unpublished_partition == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Answers stop at the first row of {{ $labels.partition }}. Run: {{ $labels.sql }}"

      - alert: StraumSpecOutdated
        expr: straum_spec_outdated == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load its new spec, and would meet it again at a restart."

      - alert: StraumAsksFail
        expr: sum without (code) (rate(straum_ask_errors_total{code=~"500|504"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Asks to {{ $labels.instance }} time out, or fail inside Straum."
