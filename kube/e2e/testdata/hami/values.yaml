scheduler:
  leaderElect: true
  replicas: 1
  defaultSchedulerPolicy: {gpuSchedulerPolicy: spread}
  admissionWebhook:
    enabled: true
    namespaceSelector: {matchExpressions: []}
    objectSelector: {matchExpressions: []}
devices:
  nvidia: {gpuCorePolicy: default}
