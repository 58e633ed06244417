apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      hami.io/node-handshake: Requesting_2026-12-25 04:43:56
      hami.io/node-nvidia-register: '[{"id":"GPU-cd613e30-d8f1-6adf-91b7-584a2265b1f5","index":0,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},{"id":"GPU-1e2feb89-414c-343c-1027-c4d1c386bbc4","index":1,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},{"id":"GPU-78e51061-7311-d8a3-c2ce-6f447ed4d57b","index":2,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},{"id":"GPU-35bf992d-c9e9-c616-612e-7696a6cecc1b","index":3,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},{"id":"GPU-e4b06ce6-0741-c7a8-7ce4-2c8218072e8c","index":4,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true},{"id":"GPU-9b810e76-6ec9-d286-63ca-828dd5f4b3b2","index":5,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true},{"id":"GPU-b2221a58-008a-05a6-c464-7159c324c985","index":6,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true},{"id":"GPU-cd447e35-b8b6-d8fe-442e-3d437204e52d","index":7,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true}]'
      node.alpha.kubernetes.io/ttl: '0'
      volumes.kubernetes.io/controller-managed-attach-detach: 'true'
    creationTimestamp: '2026-12-25T04:44:07Z'
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      gpu: 'on'
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: gpu-0000
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-0
    name: gpu-0000
    resourceVersion: '1000'
    uid: 1a2b8f1f-f1fd-42a2-9755-d4c13a902931
  spec:
    podCIDR: 10.4.0.0/24
    podCIDRs:
    - 10.4.0.0/24
  status:
    addresses:
    - address: 10.0.0.0
      type: InternalIP
    - address: gpu-0000
      type: Hostname
    allocatable:
      cpu: '128'
      ephemeral-storage: 1844284980Ki
      hugepages-1Gi: '0'
      hugepages-2Mi: '0'
      memory: 1056439432Ki
      nvidia.com/gpu: '80'
      pods: '110'
    capacity:
      cpu: '128'
      ephemeral-storage: 1844284980Ki
      hugepages-1Gi: '0'
      hugepages-2Mi: '0'
      memory: 1056439432Ki
      nvidia.com/gpu: '80'
      pods: '110'
    conditions:
    - lastHeartbeatTime: '2026-12-25T04:44:07Z'
      lastTransitionTime: '2026-12-25T04:44:07Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastHeartbeatTime: '2026-12-25T04:44:07Z'
      lastTransitionTime: '2026-12-25T04:44:07Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2026-12-25T04:44:07Z'
      lastTransitionTime: '2026-12-25T04:44:07Z'
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: 'False'
      type: PIDPressure
    - lastHeartbeatTime: '2026-12-25T04:44:07Z'
      lastTransitionTime: '2026-12-25T04:44:07Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - registry.example/ml/image-0@sha256:025b413f8a9a021ea648a7dd06839eb905b6e6e307d4bedc51431193e6c3f339
      - registry.example/ml/image-0:1.2.3
      sizeBytes: 4033614922
    - names:
      - registry.example/ml/image-1@sha256:076f3787b9d179e06c0fd4f5f8130c4237730edfafbd67f9619699cfe1988ad9
      - registry.example/ml/image-1:1.2.3
      sizeBytes: 2266151100
    - names:
      - registry.example/ml/image-2@sha256:587fd2803bab6c398d88348a7eed8d14f06d3fef701966a0c381e88f38c0c8fd
      - registry.example/ml/image-2:1.2.3
      sizeBytes: 991564255
    nodeInfo:
      architecture: amd64
      bootID: 75a89294-c2cd-789a-3802-08a9ad45f23d
      containerRuntimeVersion: containerd://2.1.4
      kernelVersion: 6.8.0-79-generic
      kubeProxyVersion: ''
      kubeletVersion: v1.34.3
      machineID: 05805975ed2f89d94a2f20aaf3c64af7
      operatingSystem: linux
      osImage: Ubuntu 24.04.3 LTS
      systemUUID: 8e73ca47-ea90-a8f0-d66b-829e6a8ac4ba
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      hami.io/bind-phase: success
      hami.io/bind-time: '1798173846'
      hami.io/vgpu-devices-allocated: GPU-cd613e30-d8f1-6adf-91b7-584a2265b1f5,NVIDIA,8192,20:;
      hami.io/vgpu-devices-to-allocate: ;
      hami.io/vgpu-node: gpu-0000
      hami.io/vgpu-time: '1798173845'
    creationTimestamp: '2026-12-25T04:44:07Z'
    generateName: serve-328-7d9f8c6b5d-
    generation: 1
    labels:
      app: serve-328
      hami.io/vgpu-node: gpu-0000
      pod-template-hash: 7d9f8c6b5d
    name: serve-328-7d9f8c6b5d-0-0
    namespace: team-8
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: serve-328-7d9f8c6b5d
      uid: 4be03db0-dc25-74bd-b940-67edfe175330
    resourceVersion: '2028196'
    uid: b8b333a8-e544-6dd4-552b-82f6be3edc0a
  spec:
    containers:
    - args:
      - --model
      - /models/serve-328
      - --port
      - '8000'
      command:
      - python
      - -m
      - serve
      env:
      - name: VAR_0
        value: value-0
      - name: VAR_1
        value: value-1
      - name: VAR_2
        value: value-2
      - name: VAR_3
        value: value-3
      - name: VAR_4
        value: value-4
      - name: VAR_5
        value: value-5
      image: registry.example/ml/serve:1.2.3
      imagePullPolicy: IfNotPresent
      name: main
      ports:
      - containerPort: 8000
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /health
          port: http
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources:
        limits:
          cpu: '2'
          memory: 8Gi
          nvidia.com/gpu: '1'
          nvidia.com/gpucores: '20'
          nvidia.com/gpumem: '8192'
        requests:
          cpu: '2'
          memory: 8Gi
          nvidia.com/gpu: '1'
          nvidia.com/gpucores: '20'
          nvidia.com/gpumem: '8192'
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-a11d4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: gpu-0000
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: hami-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-a11d4
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: '2026-12-25T04:44:07Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: '2026-12-25T04:44:07Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: '2026-12-25T04:44:07Z'
      observedGeneration: 1
      status: 'True'
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: '2026-12-25T04:44:07Z'
      observedGeneration: 1
      status: 'True'
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: '2026-12-25T04:44:07Z'
      observedGeneration: 1
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: '2'
        memory: 8Gi
        nvidia.com/gpu: '1'
        nvidia.com/gpucores: '20'
        nvidia.com/gpumem: '8192'
      containerID: containerd://d47d380d81f9c1f66c0f3459f79b17aeefba91fc803468b6b610a9f7f9270f4e
      image: registry.example/ml/serve:1.2.3
      imageID: registry.example/ml/serve@sha256:e1ea24c4f9341c68966baea148beab134da98f1d3099fdf5ab99254ae901e35c
      lastState: {}
      name: main
      ready: true
      resources:
        limits:
          cpu: '2'
          memory: 8Gi
          nvidia.com/gpu: '1'
          nvidia.com/gpucores: '20'
          nvidia.com/gpumem: '8192'
        requests:
          cpu: '2'
          memory: 8Gi
          nvidia.com/gpu: '1'
          nvidia.com/gpucores: '20'
          nvidia.com/gpumem: '8192'
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-12-25T04:44:07Z'
      user:
        linux:
          gid: 0
          supplementalGroups:
          - 0
          uid: 0
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-a11d4
        readOnly: true
        recursiveReadOnly: Disabled
    hostIP: 10.0.0.0
    hostIPs:
    - ip: 10.0.0.0
    observedGeneration: 1
    phase: Running
    podIP: 10.4.0.2
    podIPs:
    - ip: 10.4.0.2
    qosClass: Guaranteed
    startTime: '2026-12-25T04:44:07Z'
kind: List
metadata:
  resourceVersion: ''
