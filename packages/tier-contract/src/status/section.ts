import type { Belay, StatusSection } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import {
  createTotalsScopeField,
  type LocalizedText,
  openSessionForUpdate,
  type PaneAction,
  type PaneItem,
  parseForm,
  type StatusField,
  type Storage,
  type ValidatedField,
} from '@dsh-belay/core-engine/internal'
import { EXECUTION_MODES, type ExecutionMode, TIERS } from '../config.ts'
import type { ExecutionModeStore } from '../conversation/execution-modes.ts'

const HIDDEN = { en: '', zh: '' }
const TIMELINE_LABELS: NonNullable<StatusSection['labels']> = {
  // The record is written before the call runs, so its label does not say that the file changed.
  diff: { en: 'Diff recorded', zh: '已记录差异' },
  'diff-failed': { en: 'Failed', zh: '失败', tone: 'danger' },
  forecast: { en: 'Program run', zh: '已运行程序' },
  amendment: { en: 'Differs from the recorded diff', zh: '与记录的差异不符', tone: 'warning' },
  correction: { en: 'Told that no approval is needed', zh: '已告知无需批准' },
  'tier A': HIDDEN,
  'tier B': HIDDEN,
  'tier C': { en: 'Diff needs approval', zh: '差异需要批准' },
}

const MODE_LABEL = { en: 'Execution mode', zh: '执行模式' }
const MODE_NAMES: Record<ExecutionMode, LocalizedText> = {
  operator: { en: 'Operator: keeps systems running', zh: '运维：保持系统运行' },
  builder: { en: 'Builder: builds and tests in small steps', zh: '开发：小步构建并测试' },
  researcher: { en: 'Researcher: compares evidence', zh: '研究：比较证据' },
  writer: { en: 'Writer: writes for the reader', zh: '写作：面向读者' },
  router: { en: 'Router: delegates and checks', zh: '调度：分派并检查' },
}

const TIER_DESCRIPTIONS: readonly PaneItem[] = [
  {
    id: 'A',
    title: { en: 'A: runs at once', zh: 'A 级：直接执行' },
    subtitle: { en: 'Reads, status and fetches.', zh: '读取、查看状态和获取网络内容。' },
  },
  {
    id: 'B',
    title: { en: 'B: its diff is recorded', zh: 'B 级：记录差异' },
    subtitle: {
      en: 'Creating, editing and renaming files, and running programs. The diffs are under Activity.',
      zh: '创建、编辑、重命名文件，以及运行程序。差异可在“活动”中查看。',
    },
  },
  {
    id: 'C',
    title: { en: 'C: you approve its diff first', zh: 'C 级：先由你批准差异' },
    subtitle: {
      en: 'Deleting or replacing files, changing governance files, stopping services, sending data out, and destroying remote resources or history.',
      zh: '删除或整体替换文件、修改治理文件、停止服务、向外发送数据，以及销毁远程资源或历史。',
    },
  },
]

export function getTierCounts({ counters }: Storage): StatusField[] {
  return TIERS.map((tier) => ({
    label: { en: `Tier ${tier} calls`, zh: `${tier} 级调用` },
    value: String(counters.get(`tier-contract.${tier}`)),
  }))
}

function createModeAction(belay: Belay, modes: ExecutionModeStore): PaneAction {
  const fields: ValidatedField[] = [
    {
      name: 'mode',
      type: 'choice',
      label: MODE_LABEL,
      choices: EXECUTION_MODES.map((value) => ({ value, label: MODE_NAMES[value] })),
      help: {
        en: "It changes this session's guidance, and no call's tier.",
        zh: '只改变本会话的工作指引，不改变任何调用的级别。',
      },
      required: true,
    },
  ]
  return {
    id: 'mode',
    on: 'pane',
    label: { en: 'Set mode', zh: '设置模式' },
    fields,
    run(request) {
      const { mode } = parseForm(z.object({ mode: z.enum(EXECUTION_MODES) }), fields, request)
      modes.setMode(openSessionForUpdate(belay, request), mode)
      return { en: 'Saved.', zh: '已保存。' }
    },
  }
}

/** Tiers and diffs appear in the timeline of core-engine, so the only pane here describes the tiers. */
export function createTierSection(belay: Belay, modes: ExecutionModeStore): StatusSection {
  const getTotals = () => [createTotalsScopeField('all'), ...getTierCounts(belay.storage)]
  return {
    id: 'tier-contract',
    title: { en: 'Tiers', zh: '分级' },
    description: {
      en: 'Each call gets a tier by its effects, which decides whether you approve its diff first.',
      zh: '每次调用按其效果分级，级别决定是否需要你先批准差异。',
    },
    labels: TIMELINE_LABELS,
    summary: ({ sessionId }) => [{ label: MODE_LABEL, value: modes.readStoredMode(sessionId) }, ...getTotals()],
    getHeadline: getTotals,
    panes: [
      {
        id: 'terms',
        title: { en: 'What each tier means', zh: '各级含义' },
        layout: 'list',
        empty: '',
        actions: [createModeAction(belay, modes)],
        load({ sessionId }) {
          const mode = modes.readStoredMode(sessionId)
          return { facts: [{ label: MODE_LABEL, value: MODE_NAMES[mode] }], values: { mode }, items: TIER_DESCRIPTIONS }
        },
      },
    ],
  }
}
