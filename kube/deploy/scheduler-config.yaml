# Generated from kube/chart by make manifests.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
# Below 100, the extender is shown only some of a large cluster's nodes, and refuses pods that fit on the others.
percentageOfNodesToScore: 100
# The defaults, 50 and 100, are used up by the status updates of a burst's refused pods.
clientConnection: {qps: 500, burst: 1000}
leaderElection: {leaderElect: true, resourceName: "hami-scheduler", resourceNamespace: "accelfit"}
profiles:
  - schedulerName: "hami-scheduler"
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
      - {name: huawei.com/Ascend910B, ignoredByScheduler: true}
      - {name: huawei.com/Ascend910B-memory, ignoredByScheduler: true}
      - {name: enflame.com/gcu, ignoredByScheduler: true}
      - {name: enflame.com/drs-gcu, ignoredByScheduler: true}
      - {name: enflame.com/gcu-memory, ignoredByScheduler: true}
      - {name: enflame.com/gcu-core, ignoredByScheduler: true}
      - {name: amd.com/gpu, ignoredByScheduler: true}
      - {name: amd.com/gpumem, ignoredByScheduler: true}
      - {name: amd.com/gpucores, ignoredByScheduler: true}
      - {name: aws.amazon.com/neuron, ignoredByScheduler: true}
      - {name: aws.amazon.com/neuroncore, ignoredByScheduler: true}
      - {name: birentech.com/gpu, ignoredByScheduler: true}
      - {name: cambricon.com/vmlu, ignoredByScheduler: true}
      - {name: cambricon.com/mlu.smlu.vmemory, ignoredByScheduler: true}
      - {name: cambricon.com/mlu.smlu.vcore, ignoredByScheduler: true}
      - {name: hygon.com/dcunum, ignoredByScheduler: true}
      - {name: hygon.com/dcumem, ignoredByScheduler: true}
      - {name: hygon.com/dcucores, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V100-vgpu, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V100.vMem, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V100.vCore, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V50-vgpu, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V50.vMem, ignoredByScheduler: true}
      - {name: iluvatar.ai/MR-V50.vCore, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V150-vgpu, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V150.vMem, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V150.vCore, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V100-vgpu, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V100.vMem, ignoredByScheduler: true}
      - {name: iluvatar.ai/BI-V100.vCore, ignoredByScheduler: true}
      - {name: kunlunxin.com/xpu, ignoredByScheduler: true}
      - {name: kunlunxin.com/vxpu, ignoredByScheduler: true}
      - {name: kunlunxin.com/vxpu-memory, ignoredByScheduler: true}
      - {name: metax-tech.com/gpu, ignoredByScheduler: true}
      - {name: metax-tech.com/sgpu, ignoredByScheduler: true}
      - {name: metax-tech.com/vmemory, ignoredByScheduler: true}
      - {name: metax-tech.com/vcore, ignoredByScheduler: true}
      - {name: mthreads.com/vgpu, ignoredByScheduler: true}
      - {name: mthreads.com/sgpu-memory, ignoredByScheduler: true}
      - {name: mthreads.com/sgpu-core, ignoredByScheduler: true}
      - {name: vastaitech.com/va, ignoredByScheduler: true}
      - {name: iluvatar.ai/vgpu, ignoredByScheduler: true}
      - {name: volcano.sh/vgpu-number, ignoredByScheduler: true}
