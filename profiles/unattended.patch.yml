# For runs that nobody watches: a loss that a checkpoint can undo is saved and goes ahead, and time and cost are capped.
- id: belay-core-engine
  config:
    unattended: checkpoint
    limits:
      minutes: 480
- id: belay-causal-gate
- id: belay-strict-gate
- id: belay-memory
- id: belay-evidence-proof
- id: belay-quota-nexus
  config:
    budgets:
      session: 20
