kind: Node
metadata: {name: gpu-1, annotations: {hami.io/node-nvidia-register: "GPU-1,10,40960,100,NVIDIA A100,0,true:"}}
---
kind: Node
metadata: {name: gpu-2, annotations: {hami.io/node-nvidia-register: "GPU-2,10,40960,100,NVIDIA A100,0,true:"}}
---
kind: Node
metadata: {name: gpu-3, annotations: {hami.io/node-nvidia-register: "GPU-3,10,40960,100,NVIDIA A100,0,true:"}}
---
kind: Pod
metadata:
  name: web-0
  namespace: team-a
  labels: {app: web}
  ownerReferences: [{kind: StatefulSet, name: web, controller: true}]
  annotations: {hami.io/vgpu-devices-allocated: "GPU-1,NVIDIA,8000,0:;"}
spec: {nodeName: gpu-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}}}]}
---
kind: Pod
metadata:
  name: web-1
  namespace: team-a
  labels: {app: web}
  ownerReferences: [{kind: StatefulSet, name: web, controller: true}]
  annotations: {hami.io/vgpu-devices-allocated: "GPU-2,NVIDIA,8000,0:;"}
spec: {nodeName: gpu-2, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}}}]}
---
kind: Pod
metadata:
  name: notebook
  namespace: team-b
  annotations: {hami.io/vgpu-devices-allocated: "GPU-2,NVIDIA,4000,0:;"}
spec: {nodeName: gpu-2, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}}]}
---
kind: Pod
metadata:
  name: ranker-0
  namespace: team-b
  labels: {app: ranker}
  ownerReferences: [{kind: StatefulSet, name: ranker, controller: true}]
  annotations: {hami.io/vgpu-devices-allocated: "GPU-3,NVIDIA,20000,0:;"}
spec: {nodeName: gpu-3, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 20000}}}]}
---
kind: PodDisruptionBudget
metadata: {name: ranker, namespace: team-b}
spec: {minAvailable: 1, selector: {matchLabels: {app: ranker}}}
---
kind: Pod
metadata: {name: train, namespace: team-b, uid: train}
spec: {schedulerName: hami-scheduler, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 40000}}}]}
