workloads:
  - { id: pretrain, replicas: 8, gpu: { count: 8 }, gang: { topology: [leaf, spine] } }
