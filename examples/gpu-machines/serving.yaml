workloads:
  - { id: embedder, resources: { cpu: 4 }, gpu: { count: 1 } }
  # Tensor parallelism splits each layer over two cards, which exchange data all the time.
  - { id: chat, replicas: 2, resources: { cpu: 16 }, gpu: { count: 2, together: nvlink }, numa: single }
