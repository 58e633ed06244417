apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
# Below 100, the extender is shown only some of a large cluster's nodes, and refuses pods that fit on the others.
percentageOfNodesToScore: 100
# The defaults, 50 and 100, are used up by the status updates of a burst's refused pods.
clientConnection: {qps: 500, burst: 1000}
leaderElection: {leaderElect: true, resourceName: hami-scheduler, resourceNamespace: accelfit}
profiles:
  - schedulerName: hami-scheduler
extenders:
  - urlPrefix: https://127.0.0.1:8443
    enableHTTPS: true
    # The certificate names the Service, and this call never leaves the pod.
    tlsConfig: {insecure: true}
    filterVerb: filter
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 30s
    managedResources:
      - {name: nvidia.com/gpu, ignoredByScheduler: true}
      - {name: nvidia.com/gpumem, ignoredByScheduler: true}
      - {name: nvidia.com/gpumem-percentage, ignoredByScheduler: true}
      - {name: nvidia.com/gpucores, ignoredByScheduler: true}
      - {name: nvidia.com/priority, ignoredByScheduler: true}
      - {name: huawei.com/Ascend310P, ignoredByScheduler: true}
      - {name: huawei.com/Ascend310P-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend310P-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910A, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910A-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910A-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B2, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B2-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B2-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B3, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B3-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B3-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4-1, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4-1-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B4-1-core, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910C, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910C-memory, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910C-core, ignoredByScheduler: true}
      - {name: enflame.com/gcu, ignoredByScheduler: true}
      - {name: enflame.com/drs-gcu, ignoredByScheduler: true}
      - {name: enflame.com/gcu-memory, ignoredByScheduler: true}
      - {name: enflame.com/gcu-core, ignoredByScheduler: true}
