- insert:
    - id: belay-core-engine
      name: "@dsh-belay/core-engine"
    - id: belay-core-engine-load-guard
      name: "@dsh-belay/core-engine/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
