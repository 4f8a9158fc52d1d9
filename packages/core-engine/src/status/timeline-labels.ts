import type { PaneItem, StatusSection } from '../model/status.ts'

type Labels = NonNullable<StatusSection['labels']>
export type Badge = NonNullable<PaneItem['badges']>[number]

const NO_APPROVER_LABEL = { en: 'Refused: nobody to ask', zh: '已拒绝：无人可询问', tone: 'danger' } as const

/** Labels by record type, approval response or `via` value. */
const CORE_LABELS: Labels = {
  ask: { en: 'Waiting for your answer', zh: '等待你的回答', tone: 'warning' },
  once: { en: 'Allowed once', zh: '已允许一次', tone: 'good' },
  session: { en: 'Allowed for the session', zh: '本会话内已允许', tone: 'good' },
  rejected: { en: 'Rejected', zh: '已驳回', tone: 'danger' },
  cancelled: { en: 'Cancelled', zh: '已取消' },
  headless: NO_APPROVER_LABEL,
  subagent: NO_APPROVER_LABEL,
  'policy-never': NO_APPROVER_LABEL,
  deny: { en: 'Denied', zh: '已拒绝', tone: 'danger' },
  override: { en: 'Permitted', zh: '已放行', tone: 'good' },
  observe: { en: 'Observed', zh: '仅观察', tone: 'warning' },
  stop: { en: 'Turn stopped', zh: '已停止本轮', tone: 'danger' },
  undo: { en: 'Undone', zh: '已撤销' },
  reset: { en: 'Reset', zh: '已复位' },
  erase: { en: 'Erased', zh: '已抹除' },
  pair: { en: 'Browser paired', zh: '浏览器已配对' },
  'the panel': { en: 'this page', zh: '本页面' },
  'an allow rule': { en: 'an allow rule', zh: '允许规则' },
  'an approval for this session': { en: 'an approval for this session', zh: '本会话内的批准' },
}

/** Creates badges from core-engine's labels and those that `sections` register. An unlisted term is shown untranslated. */
export class TimelineLabels {
  readonly #labels: ReadonlyMap<string, Labels[string]>

  constructor(sections: readonly StatusSection[]) {
    const tables = [...sections.map(({ labels }) => labels), CORE_LABELS]
    this.#labels = new Map(tables.flatMap((table) => Object.entries(table ?? {})))
  }

  /** Returns no badge if the label of `term` is empty. */
  createBadges(term: string): Badge[] {
    const { en, zh, tone } = this.#getLabel(term)
    return en === '' ? [] : [{ text: { en, zh }, ...(tone && { tone }) }]
  }

  createViaBadge(via: string): Badge {
    const { en, zh } = this.#getLabel(via)
    return { text: { en: `via ${en}`, zh: `经由 ${zh}` } }
  }

  createFindingBadges(name: string, value: string): Badge[] {
    if (this.#labels.has(`${name} ${value}`)) return this.createBadges(`${name} ${value}`)
    const { en, zh } = this.#getLabel(name)
    return en === '' ? [] : [{ text: { en: `${en} ${value}`, zh: `${zh} ${value}` } }]
  }

  #getLabel(term: string): Labels[string] {
    return this.#labels.get(term) ?? { en: term, zh: term }
  }
}
