# A server and a two-node torchrun that trains on what it serves. From the repository's root:
#
#     rlrun group examples/jobgroup/job.yaml
name: fit
execution: parallel
primary_tasks: [trainer]
termination_delay: 0s
---
name: data
workdir: examples/jobgroup
run: exec python3 serve.py
---
name: trainer
num_nodes: 2
resources:
  cpus: 1+
envs:
  STEPS: 100
workdir: examples/jobgroup
run: |
  exec torchrun --nnodes "$SKYPILOT_NUM_NODES" --node-rank "$SKYPILOT_NODE_RANK" \
    --master-addr "$MASTER_ADDR" --master-port "$MASTER_PORT" train.py
