# plugin is kube-scheduler 1.34 with gangs and preemption. extender has neither, and runs beside a kube-scheduler of your cluster's version.
frontEnd: plugin

# What you built from kube/deploy/Dockerfile. The repository has no tag in it.
image: {repository: accelfit, tag: latest}
imagePullSecrets: []
replicas: 2

# Serve only the nodes and namespaces labelled accelfit/scheduler=accelfit, as accelfit-scheduler, and leave the rest to HAMi.
trial: false

# Outside a trial, the name of the scheduler and of its lease. Keep it HAMi's: two that share a lease cannot decide at once.
schedulerName: hami-scheduler
# Give out the cards of only the nodes with these labels.
nodeLabelSelector: {}
# HAMi's device configuration, in this namespace. Empty is HAMi's defaults.
deviceConfigMap: hami-scheduler-device

# binpack, spread or least-fragmentation
nodeSchedulerPolicy: binpack
# spread, binpack, topology-aware or mutex
gpuSchedulerPolicy: spread
# on, off or dry-run. The extender evicts nothing.
preemption: "on"
# More flags of the command, such as -v=4.
extraArgs: []

extender:
  # An empty tag is the cluster's version.
  kubeSchedulerImage: {repository: registry.k8s.io/kube-scheduler, tag: ""}
  # The resources of your device configuration that are not among HAMi's defaults.
  extraResources: []

webhook:
  # Namespaces labelled hami.io/webhook=ignore are left alone too.
  excludedNamespaces: []

tls:
  # generated: the chart makes a certificate for ten years, and upgrades keep it.
  # cert-manager: use this where the chart is only rendered, as by Argo CD, since each rendering would generate another.
  # secret: you make the Secret accelfit-scheduler-tls, and give its authority's PEM as caBundle.
  source: generated
  # cert-manager's issuer. Empty is a self-signed one, and then the certificate lasts ten years.
  issuerRef: {}
  caBundle: ""

monitoring:
  # A ServiceMonitor and a PrometheusRule, which need the Prometheus operator, and a dashboard for Grafana's sidecar.
  enabled: false
  # The labels by which your Prometheus and Grafana select those.
  labels: {}
  # Where the alerts link to.
  runbookURL: https://github.com/accelfit/accelfit/blob/main/docs/troubleshooting.md

# These are of the scheduler's own pods.
resources:
  requests: {cpu: 200m, memory: 256Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
