import type { Belay, StatusSection } from '@dsh-belay/core-engine/api'
import { createTotalsScopeField, openViewedSession, type StatusField } from '@dsh-belay/core-engine/internal'
import type { StrictGateConfig } from '../config.ts'
import { getSessionCounterFields, getTotalCounterFields } from '../store/counters.ts'

const OFF = { en: 'off', zh: '关闭' }

export function getPolicyFields({
  repeatThreshold,
  repeatCooldown,
  postWriteSyntax,
  criticalPaths,
}: StrictGateConfig): StatusField[] {
  const repeats = {
    en: `after ${repeatThreshold} identical failures, then every ${repeatCooldown}`,
    zh: `相同失败第 ${repeatThreshold} 次时，此后每 ${repeatCooldown} 次`,
  }
  return [
    { label: { en: 'Repeat notices', zh: '重复提醒' }, value: repeatThreshold ? repeats : OFF },
    { label: { en: 'Syntax checks', zh: '语法检查' }, value: postWriteSyntax ? { en: 'on', zh: '开启' } : OFF },
    { label: { en: 'Critical paths', zh: '关键路径' }, value: criticalPaths.map(({ glob }) => glob).join(', ') || OFF },
  ]
}

export function createStatusSection(settings: StrictGateConfig, belay: Belay): StatusSection {
  return {
    id: 'strict-gate',
    title: { en: 'Strict gate', zh: '严格检查' },
    description: {
      en: 'Catches repeated failures and syntax errors, and guards the critical paths of the config.',
      zh: '发现重复的失败和语法错误，并保护配置中的关键路径。',
    },
    labels: {
      breach: { en: 'Critical path changed', zh: '关键路径被修改' },
    },
    summary(viewContext) {
      const session = openViewedSession(belay, viewContext)
      return session
        ? [createTotalsScopeField('session'), ...getSessionCounterFields(session)]
        : [createTotalsScopeField('all'), ...getTotalCounterFields(belay.storage)]
    },
    panes: [
      {
        id: 'checks',
        title: { en: 'Checks', zh: '检查' },
        layout: 'list',
        empty: {
          en: 'No path is protected. Add globs to `criticalPaths` to require a specification for changes there.',
          zh: '没有受保护的路径。在 `criticalPaths` 中添加通配符后，修改这些文件需要先通过规约。',
        },
        load: () => ({
          facts: getPolicyFields(settings),
          items: settings.criticalPaths.map(({ glob, command }, index) => ({
            id: String(index),
            title: glob,
            subtitle: command ?? `Lean ≥ ${settings.minLeanVersion}`,
          })),
        }),
      },
    ],
  }
}
