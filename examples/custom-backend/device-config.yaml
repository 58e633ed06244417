cards:
  - commonWord: Slab
    resourceCountName: example.com/slab
    resourceMemoryName: example.com/slab-memory
    resourceCoreName: example.com/slab-cores
