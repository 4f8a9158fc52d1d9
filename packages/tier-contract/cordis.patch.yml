- insert:
    - id: belay-tier-contract
      name: "@dsh-belay/tier-contract"
    - id: belay-tier-contract-load-guard
      name: "@dsh-belay/tier-contract/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
