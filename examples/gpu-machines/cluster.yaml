# Five leaf switches under two spines, with 8 cards in each machine.
nodes:
  - { id: a1, count: 4, labels: { spine: a, leaf: a1 }, gpus: &cards [{ model: H100, count: 8 }] }
  - { id: a2, count: 4, labels: { spine: a, leaf: a2 }, gpus: *cards }
  - { id: b1, count: 2, labels: { spine: b, leaf: b1 }, gpus: *cards }
  - { id: b2, count: 4, labels: { spine: b, leaf: b2 }, gpus: *cards }
  - { id: b3, count: 4, labels: { spine: b, leaf: b3 }, gpus: *cards }
running:
  - { id: evaluate, gpu: { count: 1 }, at: [{ node: a1-0 }] }
