- insert:
    - id: belay-strict-gate
      name: "@dsh-belay/strict-gate"
    - id: belay-strict-gate-load-guard
      name: "@dsh-belay/strict-gate/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
