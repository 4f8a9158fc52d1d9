- insert:
    - id: belay-quota-nexus
      name: "@dsh-belay/quota-nexus"
    - id: belay-quota-nexus-load-guard
      name: "@dsh-belay/quota-nexus/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
