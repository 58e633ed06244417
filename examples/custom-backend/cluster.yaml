apiVersion: v1
kind: Node
metadata:
  name: node-b
  annotations:
    hami.io/node-Slab-register: '[{"id":"slab-0","count":4,"devmem":16384,"devcore":100,"type":"Slab One","health":true}]'
---
apiVersion: v1
kind: Pod
metadata: {name: serve}
spec:
  containers:
    - name: main
      resources:
        limits: {example.com/slab: 1, example.com/slab-memory: 6000, example.com/slab-cores: 30}
