# Sample Prometheus alert rules. docs/operations.md describes the metrics. Suit the thresholds to your topologies.
groups:
  - name: rainband
    rules:
      - alert: RainbandDown
        expr: absent(rainband_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Nimbus is leading, or none can be scraped.

      - alert: RainbandTopologyInTrouble
        expr: min by (topology) (rainband_topology_healthy) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.topology }} is in trouble. `rainband status {{ $labels.topology }}` says why."

      - alert: RainbandTaskRestarting
        expr: max by (topology, component) (increase(rainband_restarts_total[10m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} of {{ $labels.topology }} keeps restarting."

      - alert: RainbandDeadLetters
        expr: max by (topology, component) (increase(rainband_dead_lettered_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} of {{ $labels.topology }} has given up on records."

      - alert: RainbandTupleStuck
        expr: max by (topology, component) (rainband_oldest_tuple_age_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} of {{ $labels.topology }} has held a tuple for {{ $value | humanizeDuration }}."

      - alert: RainbandBoltSaturated
        expr: >-
          max by (topology, component) (rate(rainband_busy_seconds_total[5m]) and rainband_queued_tuples > 0) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} of {{ $labels.topology }} has no time to spare."

      - alert: RainbandLagGrowing
        expr: max by (topology, component) (deriv(rainband_source_lag_records[10m]) > 0 and rainband_source_lag_records > 10000)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} of {{ $labels.topology }} is falling behind its source."

      - alert: RainbandSlowRecords
        expr: histogram_quantile(0.99, sum by (topology, le) (rate(rainband_complete_latency_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One record in a hundred of {{ $labels.topology }} takes over {{ $value | humanizeDuration }}."

      - alert: RainbandNoFreeSlot
        expr: rainband_slots_used >= rainband_slots
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Every slot is in use, so the workers of a lost machine would have nowhere to go.
