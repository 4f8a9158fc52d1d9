import { expect, test } from 'vitest'
import { NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import type { Effect, Target } from '../../src/model/effect.ts'
import { toRelativePath } from '../../src/paths/paths.ts'

export const PLACES = {
  workspace: '/ws',
  home: '/home/me',
  dshHome: '/home/me/.dsh',
  store: '/home/me/.dsh/belay',
  temps: ['/tmp'],
}

/** Formats `effect` as one line, such as `delete -r dist`. Paths are relative to `workspace`. */
export function formatEffect(effect: Effect, workspace = PLACES.workspace): string {
  const formatTarget = (target: Target) => {
    if (target.kind === 'unknown') return `?${target.text}`
    const path = toRelativePath(workspace, target.path)
    return target.kind === 'glob' ? `${path}<${target.glob}>` : path
  }
  const getFields = (): unknown[] => {
    switch (effect.kind) {
      case 'read':
        return [effect.content ? 'read' : 'list', effect.recursive && '-r', formatTarget(effect.target)]
      case 'write':
        return [effect.mode, formatTarget(effect.target)]
      case 'delete':
      case 'permissions':
        return [effect.kind, effect.recursive && '-r', formatTarget(effect.target)]
      case 'move':
        return ['move', !effect.overwrites && '-n', formatTarget(effect.target), formatTarget(effect.to)]
      case 'send':
        return [
          'send',
          effect.channel,
          effect.destination,
          ...effect.files.map(formatTarget),
          ...(effect.secrets ?? []),
        ]
      case 'unresolved':
        return ['unresolved']
      default: {
        const {
          by,
          on,
          gitRemoves,
          gitStep,
          cwd = workspace,
          ...rest
        } = effect as Effect & { cwd?: string; gitRemoves?: unknown; gitStep?: unknown }
        const values = Object.entries(rest).flatMap(([key, value]) => (value === true ? key : value))
        return [...values, cwd !== workspace && `in ${toRelativePath(workspace, cwd)}`]
      }
    }
  }
  return [...getFields(), effect.on && `on ${effect.on}`].filter(Boolean).join(' ')
}

export function analyzeCommand(
  command: string,
  { tool = 'bash', places = PLACES, fileSystem = NULL_FILE_SYSTEM } = {},
): string[] {
  const analysis = analyzeToolCall({ tool, args: { command }, cwd: places.workspace, places, fileSystem })
  return analysis?.effects.map((effect) => formatEffect(effect, places.workspace)) ?? []
}

/** Defines one test per row. The key is a command, which is never executed; the value is its effects joined by `; `. */
export function testEffectTable(rows: Record<string, string>, options?: Parameters<typeof analyzeCommand>[1]): void {
  test.each(Object.entries(rows))('%s', (command, expected) => {
    expect(analyzeCommand(command, options).join('; ')).toBe(expected)
  })
}
