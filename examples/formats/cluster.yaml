# What `kubectl get nodes,pods -A -o yaml` prints, cut down to the fields that placement reads.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-a
      labels: { kubernetes.io/hostname: worker-a, topology.kubernetes.io/zone: eu-1a }
    status:
      allocatable: { cpu: 7910m, memory: 30Gi, pods: "58" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-b
      labels: { kubernetes.io/hostname: worker-b, topology.kubernetes.io/zone: eu-1b }
    status:
      allocatable: { cpu: 7910m, memory: 30Gi, pods: "58" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-a
      labels:
        kubernetes.io/hostname: gpu-a
        topology.kubernetes.io/zone: eu-1a
        nvidia.com/gpu.product: Tesla-T4
    spec:
      taints: [{ key: nvidia.com/gpu, value: present, effect: NoSchedule }]
    status:
      allocatable: { cpu: 15890m, memory: 60Gi, pods: "58", nvidia.com/gpu: "2" }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-6d4b9c7f5-x2k8p
      namespace: shop
      labels: { app: web, pod-template-hash: 6d4b9c7f5 }
      ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b9c7f5, controller: true }]
    spec:
      nodeName: worker-a
      containers:
        - { name: web, image: web, resources: { requests: { cpu: "2", memory: 4Gi } } }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: web } }
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: log-agent-7qzvd
      namespace: kube-system
      labels: { app: log-agent }
      ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true }]
    spec:
      nodeName: worker-a
      containers:
        - { name: agent, image: log-agent, resources: { requests: { cpu: 100m, memory: 128Mi } } }
    status: { phase: Running }
