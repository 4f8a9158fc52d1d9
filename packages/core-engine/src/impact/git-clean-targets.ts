import type { EffectOf, Invocation } from '../model/effect.ts'
import { resolvePath } from '../paths/paths.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import { decodePath } from '../workspace/path-bytes.ts'
import { tryLstat } from '../workspace/scan/file-version.ts'
import type { ImpactContext } from './impact-context.ts'

type Clean = Extract<EffectOf<'git-discard'>, { what: 'untracked' }>

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }

/** Runs `git clean --dry-run`, so that git itself interprets the ignore rules, excludes and pathspecs. */
export async function listCleanTargets(effect: Clean, { signal, effects }: ImpactContext): Promise<string[]> {
  // A directory that does not exist yet contains no user files, unless the call moves some into it.
  const staysInside = effect.pathspecs.every((pathspec) => !/^[:/]|\.\./.test(pathspec))
  if (!tryLstat(effect.cwd) && staysInside && !effects.some(({ kind }) => kind === 'move')) return []
  const args = [
    ...['clean', '--dry-run', ...Array<string>(countForceFlags(effect.by)).fill('--force')],
    ...(effect.folders ? ['-d'] : []),
    ...{ keep: [], too: ['-x'], only: ['-X'] }[effect.ignored],
    ...effect.excludes.map((exclude) => `--exclude=${exclude}`),
    ...['--', ...effect.pathspecs],
  ]
  const settings: [string, string][] = [['core.quotePath', 'true']]
  const changesExcludesFile = effects.some(
    ({ by }) => by.program === 'git' && by.args.some((arg) => /^core\.excludesfile/i.test(arg)),
  )
  if (changesExcludesFile && effect.ignored === 'keep') settings.push(['core.excludesFile', ''])
  return (await readGitLines(effect.cwd, args, { signal, settings })).flatMap((line) => {
    const name = /^Would remove (.+)/.exec(line)?.[1]
    return name ? resolvePath(effect.cwd, `./${unquoteGitPath(name)}`) : []
  })
}

/** With two, `git clean` also removes nested repositories. */
export function countForceFlags({ args }: Invocation): number {
  return args.flatMap((arg) => arg.match(/^-\w/.test(arg) ? /f/g : /^--f/g) ?? []).length
}

function unquoteGitPath(name: string): string {
  if (!name.startsWith('"')) return name
  const bytes = name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, (_, code: string) => {
    return code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code)
  })
  return decodePath(Buffer.from(bytes, 'latin1'))
}
