# For `promtool test rules`. The series are made up.
rule_files: [alerts.yml]
tests:
  - name: a pool that is silent for a while, and one that misses a single query
    input_series:
      - {series: 'ownerfactor_pool_up{pool="a"}', values: 0x60}
      - {series: 'ownerfactor_pool_up{pool="b"}', values: 1x50 0x9}
    alert_rule_test:
      - eval_time: 1h
        alertname: OwnerFactorPoolSilent
        exp_alerts:
          - exp_labels: {severity: warning, pool: a}
            exp_annotations: {summary: The collector of a does not answer.}

  - name: faults in a pool, but not desktops that are off or do without ownerfactor
    input_series:
      - {series: 'ownerfactor_pool_troubled_machines{pool="a",cause="blind"}', values: 3x60}
      - {series: 'ownerfactor_pool_troubled_machines{pool="a",cause="error"}', values: 0x60}
      - {series: 'ownerfactor_pool_troubled_machines{pool="a",cause="stopped"}', values: 0x50 1x9}
      - {series: 'ownerfactor_pool_troubled_machines{pool="a",cause="late"}', values: 40x60}
      - {series: 'ownerfactor_pool_troubled_machines{pool="a",cause="not_installed"}', values: 9x60}
    alert_rule_test:
      - eval_time: 1h
        alertname: OwnerFactorMachinesNeedAttention
        exp_alerts:
          - exp_labels: {severity: warning, pool: a, cause: blind}
            exp_annotations:
              summary: "Machines of a need attention (blind: 3). `ownerfactor pool` names them."

  - name: each fault of a machine gives one alert
    input_series:
      - {series: 'ownerfactor_status{instance="stopped",status="stale"}', values: 1x60}
      - {series: 'ownerfactor_owner_visible{instance="stopped"}', values: 0x60}
      - {series: 'ownerfactor_status{instance="waking",status="stale"}', values: _x54 1x5}
      - {series: 'ownerfactor_status{instance="blind",status="error"}', values: 1x60}
      - {series: 'ownerfactor_status{instance="blind",status="stale"}', values: 0x60}
      - {series: 'ownerfactor_owner_visible{instance="blind"}', values: 0x60}
      - {series: 'ownerfactor_status{instance="damaged",status="error"}', values: 1x60}
      - {series: 'ownerfactor_owner_visible{instance="damaged"}', values: 1x60}
    alert_rule_test:
      - eval_time: 1h
        alertname: OwnerFactorSamplerStopped
        exp_alerts:
          - exp_labels: {severity: warning, instance: stopped, status: stale}
            exp_annotations:
              summary: The sampler on stopped has stopped. Run `ownerfactor doctor` there.
      - eval_time: 1h
        alertname: OwnerFactorOwnerUnseen
        exp_alerts:
          - exp_labels: {severity: warning, instance: blind}
            exp_annotations:
              summary: The owner of blind cannot be seen. Run `ownerfactor doctor` there.
      - eval_time: 1h
        alertname: OwnerFactorHistoryUnusable
        exp_alerts:
          - exp_labels: {severity: warning, instance: damaged, status: error}
            exp_annotations:
              summary: The history on damaged is unusable. Run `ownerfactor doctor` there.

  - name: a file of ours that is no longer written
    input_series:
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/t/ownerfactor.prom"}', values: 0x60}
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/t/apt.prom"}', values: 0x60}
      - {series: 'node_textfile_mtime_seconds{instance="b",file="/t/ownerfactor.prom"}', values: 0+60x60}
    alert_rule_test:
      - eval_time: 1h
        alertname: OwnerFactorMetricsOld
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, file: /t/ownerfactor.prom}
            exp_annotations: {summary: Nothing rewrites /t/ownerfactor.prom on a.}
