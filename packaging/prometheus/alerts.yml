# Alert rules for Prometheus. docs/monitoring.md says how to write the metrics.
# A desktop that is switched off is no fault.
groups:
  - name: ownerfactor-pool
    rules:
      - alert: OwnerFactorPoolSilent
        expr: ownerfactor_pool_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The collector of {{ $labels.pool }} does not answer.

      - alert: OwnerFactorMachinesNeedAttention
        expr: ownerfactor_pool_troubled_machines{cause=~"stopped|blind|error"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            Machines of {{ $labels.pool }} need attention ({{ $labels.cause }}: {{ $value }}).
            `ownerfactor pool` names them.

  - name: ownerfactor-machine
    rules:
      - alert: OwnerFactorSamplerStopped
        expr: ownerfactor_status{status="stale"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The sampler on {{ $labels.instance }} has stopped. Run `ownerfactor doctor` there.

      - alert: OwnerFactorOwnerUnseen
        expr: >-
          ownerfactor_owner_visible == 0
          unless ignoring (status) ownerfactor_status{status="stale"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The owner of {{ $labels.instance }} cannot be seen. Run `ownerfactor doctor` there.

      # A sampler that cannot see the owner has this status too.
      - alert: OwnerFactorHistoryUnusable
        expr: >-
          ownerfactor_status{status="error"} == 1
          unless ignoring (status) ownerfactor_owner_visible == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The history on {{ $labels.instance }} is unusable. Run `ownerfactor doctor` there.

  - name: ownerfactor-metrics
    rules:
      # node_exporter serves a file for ever, however old it is.
      - alert: OwnerFactorMetricsOld
        expr: time() - node_textfile_mtime_seconds{file=~".*ownerfactor[^/]*"} > 1800
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Nothing rewrites {{ $labels.file }} on {{ $labels.instance }}.
