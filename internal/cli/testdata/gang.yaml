apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata: {name: train, namespace: team-b}
spec: {minMember: 7}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: team-b}
spec:
  parallelism: 7
  template:
    metadata:
      labels: {scheduling.x-k8s.io/pod-group: train}
    spec:
      priorityClassName: urgent
      restartPolicy: Never
      containers:
        - name: main
          image: train
          resources:
            limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 30000, nvidia.com/gpucores: 20}
