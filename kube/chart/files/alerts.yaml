# Gauges are taken over all replicas, so that a new leader does not start an alert's wait again.
groups:
  - name: accelfit
    rules:
      - alert: AccelfitHasNoLeader
        expr: absent(accelfit_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of accelfit leads, or none is scraped.
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfithasnoleader"
      - alert: AccelfitForeignPlacement
        expr: sum(increase(accelfit_foreign_placements_total[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Another scheduler gives out cards on accelfit's nodes.
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitforeignplacement"
      - alert: AccelfitBindsFailing
        expr: sum(rate(accelfit_binds_total{result="failed"}[10m])) / sum(rate(accelfit_binds_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of binds fail."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitbindsfailing"
      - alert: AccelfitPodsWaiting
        expr: max by (reason) (accelfit_waiting_pod_oldest_age_seconds{reason!="SchedulingGated"}) > 15 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A pod has waited {{ $value | humanizeDuration }}, for {{ $labels.reason }}."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitpodswaiting"
      - alert: AccelfitGangsWaiting
        expr: max(accelfit_waiting_gang_oldest_age_seconds) > 30 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A gang has waited {{ $value | humanizeDuration }}."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitgangswaiting"
      - alert: AccelfitPreemptsOften
        expr: sum(increase(accelfit_preemptions_total[30m])) > 20
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | printf "%.0f" }} preemptions in half an hour.'
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitpreemptsoften"
      - alert: AccelfitCardsUnhealthy
        expr: max by (node, kind) (accelfit_cards{state="unhealthy"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Unhealthy {{ $labels.kind }} cards on {{ $labels.node }}: {{ $value }}."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitcardsunhealthy"
      - alert: AccelfitDevicePluginStopped
        expr: max by (node, kind) (accelfit_device_plugin_stopped) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} device plugin on {{ $labels.node }} offers no cards."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitdevicepluginstopped"
      - alert: AccelfitNodeLockHeld
        expr: max by (node, lock) (accelfit_node_lock_age_seconds) > 2 * 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.lock }} on {{ $labels.node }} has been held for {{ $value | humanizeDuration }}."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitnodelockheld"
      - alert: AccelfitCapacityStranded
        expr: >-
          sum by (kind) (accelfit_card_memory_bytes{state="stranded"}) / sum by (kind) (accelfit_card_memory_bytes{state!="unhealthy"}) > 0.2
          and on () sum(accelfit_waiting_pods{reason!="SchedulingGated"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Pods wait while {{ $value | humanizePercentage }} of the {{ $labels.kind }} cards' memory is stranded."
          runbook_url: "https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md#accelfitcapacitystranded"
