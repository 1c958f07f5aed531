workloads:
  - { id: notebook, replicas: 3, resources: { cpu: 2 }, gpu: { profile: 1g.10gb } }
