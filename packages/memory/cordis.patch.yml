- insert:
    - id: belay-memory
      name: "@dsh-belay/memory"
    - id: belay-memory-load-guard
      name: "@dsh-belay/memory/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
