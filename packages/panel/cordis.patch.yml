- insert:
    - id: belay-panel
      name: "@dsh-belay/panel"
    - id: belay-panel-load-guard
      name: "@dsh-belay/panel/load-guard"

# DSH requires this row at boot, so it cannot start without a load guard.
- id: agent-loop
  inject: [belayLoadGuard]
