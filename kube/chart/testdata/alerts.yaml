# For promtool: each alert is quiet at one time, and fires at a later one.
rule_files: [rules.yaml]
tests:
  - name: The leader goes after 10 minutes, and its follower never takes over.
    interval: 1m
    input_series:
      - {series: 'accelfit_leader{pod="a"}', values: 1x10 stale}
      - {series: 'accelfit_leader{pod="b"}', values: 0x30}
    alert_rule_test:
      - {alertname: AccelfitHasNoLeader, eval_time: 15m}
      - alertname: AccelfitHasNoLeader
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica of accelfit leads, or none is scraped.", runbook_url: "https://example.com/help#accelfithasnoleader"}
  - name: One pod is enough.
    interval: 1m
    input_series:
      - {series: 'accelfit_foreign_placements_total{pod="a"}', values: 0x10 1x30}
    alert_rule_test:
      - {alertname: AccelfitForeignPlacement, eval_time: 10m}
      - alertname: AccelfitForeignPlacement
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Another scheduler gives out cards on accelfit's nodes.", runbook_url: "https://example.com/help#accelfitforeignplacement"}
  - name: A fifth of the binds fail for half an hour, and then half.
    interval: 1m
    input_series:
      - {series: 'accelfit_binds_total{result="bound"}', values: 0+4x70}
      - {series: 'accelfit_binds_total{result="failed"}', values: 0+1x30 34+4x39}
    alert_rule_test:
      - {alertname: AccelfitBindsFailing, eval_time: 45m}
      - alertname: AccelfitBindsFailing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "50% of binds fail.", runbook_url: "https://example.com/help#accelfitbindsfailing"}
  - name: The wait outlasts a change of leader, and a gated pod does not count.
    interval: 1m
    input_series:
      - {series: 'accelfit_waiting_pod_oldest_age_seconds{pod="a",reason="NumaNotFit"}', values: 0+60x17 stale}
      - {series: 'accelfit_waiting_pod_oldest_age_seconds{pod="b",reason="NumaNotFit"}', values: _x18 1080+60x9}
      - {series: 'accelfit_waiting_pod_oldest_age_seconds{reason="SchedulingGated"}', values: 9000+60x30}
    alert_rule_test:
      - {alertname: AccelfitPodsWaiting, eval_time: 20m}
      - alertname: AccelfitPodsWaiting
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, reason: NumaNotFit}
            exp_annotations: {summary: "A pod has waited 21m 0s, for NumaNotFit.", runbook_url: "https://example.com/help#accelfitpodswaiting"}
  - name: A gang waits from the start.
    interval: 1m
    input_series:
      - {series: 'accelfit_waiting_gang_oldest_age_seconds', values: 0+60x40}
    alert_rule_test:
      - {alertname: AccelfitGangsWaiting, eval_time: 35m}
      - alertname: AccelfitGangsWaiting
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A gang has waited 36m 0s.", runbook_url: "https://example.com/help#accelfitgangswaiting"}
  - name: Fifteen in half an hour, and then sixty.
    interval: 1m
    input_series:
      - {series: 'accelfit_preemptions_total', values: 0+0.5x30 17+2x40}
    alert_rule_test:
      - {alertname: AccelfitPreemptsOften, eval_time: 30m}
      - alertname: AccelfitPreemptsOften
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "60 preemptions in half an hour.", runbook_url: "https://example.com/help#accelfitpreemptsoften"}
  - name: A cordon is meant, and is no fault.
    interval: 1m
    input_series:
      - {series: 'accelfit_cards{node="a",kind="NVIDIA",state="unhealthy"}', values: 0x4 2x10}
      - {series: 'accelfit_cards{node="b",kind="NVIDIA",state="cordoned"}', values: 1x15}
    alert_rule_test:
      - {alertname: AccelfitCardsUnhealthy, eval_time: 9m}
      - alertname: AccelfitCardsUnhealthy
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, kind: NVIDIA}
            exp_annotations: {summary: "Unhealthy NVIDIA cards on a: 2.", runbook_url: "https://example.com/help#accelfitcardsunhealthy"}
  - name: A plugin that restarts does not count.
    interval: 1m
    input_series:
      - {series: 'accelfit_device_plugin_stopped{node="a",kind="NVIDIA"}', values: 1x10}
      - {series: 'accelfit_device_plugin_stopped{node="b",kind="NVIDIA"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: AccelfitDevicePluginStopped, eval_time: 4m}
      - alertname: AccelfitDevicePluginStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, kind: NVIDIA}
            exp_annotations: {summary: "The NVIDIA device plugin on a offers no cards.", runbook_url: "https://example.com/help#accelfitdevicepluginstopped"}
  - name: A busy node is always locked, and never for long.
    interval: 1m
    input_series:
      - {series: 'accelfit_node_lock_age_seconds{node="a",lock="hami.io/mutex.lock"}', values: 0+60x10}
      - {series: 'accelfit_node_lock_age_seconds{node="b",lock="hami.io/mutex.lock"}', values: 3x10}
    alert_rule_test:
      - {alertname: AccelfitNodeLockHeld, eval_time: 3m}
      - alertname: AccelfitNodeLockHeld
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, lock: hami.io/mutex.lock}
            exp_annotations: {summary: "hami.io/mutex.lock on a has been held for 4m 0s.", runbook_url: "https://example.com/help#accelfitnodelockheld"}
  - name: It matters only once pods wait, and unhealthy cards are no part of the whole.
    interval: 1m
    input_series:
      - {series: 'accelfit_card_memory_bytes{kind="NVIDIA",state="stranded"}', values: 30x90}
      - {series: 'accelfit_card_memory_bytes{kind="NVIDIA",state="allocated"}', values: 70x90}
      - {series: 'accelfit_card_memory_bytes{kind="NVIDIA",state="unhealthy"}', values: 100x90}
      - {series: 'accelfit_waiting_pods{reason="Other"}', values: 0x9 1x80}
    alert_rule_test:
      - {alertname: AccelfitCapacityStranded, eval_time: 69m}
      - alertname: AccelfitCapacityStranded
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: info, kind: NVIDIA}
            exp_annotations: {summary: "Pods wait while 30% of the NVIDIA cards' memory is stranded.", runbook_url: "https://example.com/help#accelfitcapacitystranded"}
