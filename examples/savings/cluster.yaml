# A small cluster, as `kubectl get nodes,pods,pdb -A -o yaml` would list it, without the fields that do not matter here.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: node-a
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: node-a
        node.kubernetes.io/instance-type: m5.4xlarge
        topology.kubernetes.io/zone: us-east-1a
    status: { allocatable: { cpu: 15890m, memory: 57Gi, pods: 234 } }
  - apiVersion: v1
    kind: Node
    metadata:
      name: node-b
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: node-b
        node.kubernetes.io/instance-type: m5.4xlarge
        topology.kubernetes.io/zone: us-east-1a
    status: { allocatable: { cpu: 15890m, memory: 57Gi, pods: 234 } }
  - apiVersion: v1
    kind: Node
    metadata:
      name: node-c
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: node-c
        node.kubernetes.io/instance-type: m5.4xlarge
        topology.kubernetes.io/zone: us-east-1a
    status: { allocatable: { cpu: 15890m, memory: 57Gi, pods: 234 } }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: shop
      labels: { app: db }
      ownerReferences: [{ apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true }]
    spec:
      nodeName: node-a
      containers: [{ name: db, resources: { requests: { cpu: 14, memory: 48Gi } } }]
    status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-1
      namespace: shop
      labels: { app: web }
      ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true }]
    spec:
      nodeName: node-b
      containers: [{ name: web, resources: { requests: { cpu: 1, memory: 2Gi } } }]
    status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-2
      namespace: shop
      labels: { app: web }
      ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true }]
    spec:
      nodeName: node-b
      containers: [{ name: web, resources: { requests: { cpu: 1, memory: 2Gi } } }]
    status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-3
      namespace: shop
      labels: { app: web }
      ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true }]
    spec:
      nodeName: node-c
      containers: [{ name: web, resources: { requests: { cpu: 1, memory: 2Gi } } }]
    status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: db, namespace: shop }
    spec: { minAvailable: 1, selector: { matchLabels: { app: db } } }
