apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: team-a
  annotations:
    nvidia.com/use-gputype: T4
spec:
  replicas: 6
  template:
    spec:
      containers:
        - name: server
          image: example/server
          resources:
            limits:
              nvidia.com/gpu: 1
              nvidia.com/gpumem: 6000
              nvidia.com/gpucores: 50
