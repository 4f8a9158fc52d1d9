const PATHS = {
  warning: 'M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1',
  pending: 'M3.5 8h.1M8 8h.1M12.5 8h.1',
  shield: 'M8 1.5 2.5 3.5v4c0 3.2 2.2 5.7 5.5 7 3.3-1.3 5.5-3.8 5.5-7v-4zM5.5 8l1.8 1.8L10.5 6.3',
  alert: 'M8 1.5 2.5 3.5v4c0 3.2 2.2 5.7 5.5 7 3.3-1.3 5.5-3.8 5.5-7v-4zM8 5v3.2M8 10.6v.1',
  check: 'm3 8.5 3.2 3.2L13 4.8',
  close: 'm3.5 3.5 9 9m0-9-9 9',
  down: 'm4 6 4 4 4-4',
}

type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="belay-icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}

export function IconButton({ name, label, onClick }: { name: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" className="belay-icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={name} />
    </button>
  )
}
