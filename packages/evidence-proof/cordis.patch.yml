- insert:
    - id: belay-evidence-proof
      name: "@dsh-belay/evidence-proof"
    - id: belay-evidence-proof-load-guard
      name: "@dsh-belay/evidence-proof/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
