- insert:
    - id: belay-causal-gate
      name: "@dsh-belay/causal-gate"
    - id: belay-causal-gate-load-guard
      name: "@dsh-belay/causal-gate/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
