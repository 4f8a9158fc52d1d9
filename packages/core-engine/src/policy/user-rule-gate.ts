import { formatMessage, toReason } from '../messages/catalog.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import { type Effect, getChangedTargets, getReferencedTargets } from '../model/effect.ts'
import type { Finding, Gate, ToolCallContext } from '../model/gate.ts'
import type { MessageText } from '../model/message.ts'
import type { Rule } from '../model/rule.ts'
import type { Session, SessionDirectories } from '../model/session.ts'
import { PathGlob } from '../paths/globs.ts'
import { listGlobBases } from '../paths/session-directories.ts'
import { getOrCreate } from '../util/maps.ts'
import { matchesInvocation } from './rule-matching.ts'

const CONFIG_SOURCE = createRuleMessage('user-rule.source')
const globCache = new WeakMap<SessionDirectories, WeakMap<Rule, PathGlob>>()

/** Applies the rules from the host's config. */
export class UserRuleGate implements Gate {
  readonly name = 'the rules'
  readonly #restrictiveRules: readonly Rule[]
  readonly #allowRules: readonly Rule[]

  constructor(rules: readonly Rule[]) {
    this.#restrictiveRules = rules.filter((rule) => rule.verdict !== 'allow')
    this.#allowRules = rules.filter((rule) => rule.verdict === 'allow')
  }

  judge(call: ToolCallContext): Finding[] | undefined {
    if (this.#restrictiveRules.length === 0) return undefined
    return createRuleFindings(selectRules(this.#restrictiveRules, call), 'user-rule', CONFIG_SOURCE)
  }

  /** An `allow` rule overrides a review of an effect that it covers completely, but never a deny. */
  overridesFinding({ verdict, effect, explicit }: Finding, { places: directories }: Session): boolean {
    if (verdict !== 'review' || explicit || !effect) return false
    return this.#allowRules.some((rule) => {
      if (!matchesInvocation(rule, effect.by)) return false
      const glob = getRuleGlob(rule, directories)
      if (!glob) return true
      const targets = getRuleTargets(rule, effect)
      return targets.length > 0 && targets.every((target) => glob.coversTarget(target))
    })
  }
}

/** The base of a rule's relative `path`: `places.workspace`, on the remote host `on` or else on this machine. */
interface GlobBase {
  places: SessionDirectories
  on?: string
}

export function selectRules(rules: readonly Rule[], call: ToolCallContext): Rule[] {
  const { session, remote } = call
  const bases: GlobBase[] = remote
    ? [{ places: { ...session.places, workspace: remote.cwd ?? '/' }, on: remote.id }]
    : listGlobBases(session.places).map((directories) => ({ places: directories }))
  return rules.filter((rule) => bases.some((base) => matchesCall(rule, call, base)))
}

export function createRuleFindings(rules: readonly Rule[], ruleId: string, source: MessageText): Finding[] {
  return rules
    .filter((rule) => rule.verdict !== 'allow')
    .map((rule) => {
      const subject = [rule.program, ...(rule.args ?? []), rule.path].filter(Boolean).join(' ')
      return {
        verdict: rule.verdict,
        rule: ruleId,
        ...toReason(
          rule.reason
            ? createRuleMessage('user-rule.applies-with-reason', { subject, source, reason: rule.reason })
            : createRuleMessage('user-rule.applies', { subject, source }),
        ),
        alternative: 'Leave this step to the user, and continue with the other steps.',
        overrideHint: `The user can change the rule in ${formatMessage(source)}.`,
      }
    })
}

export function matchesCall(rule: Rule, call: ToolCallContext, { places: directories, on }: GlobBase): boolean {
  const glob = getRuleGlob(rule, directories)
  const matchesTool = rule.program?.toLowerCase() === call.tool && !rule.args
  if (!glob) return matchesTool || call.invocations.some((invocation) => matchesInvocation(rule, invocation))
  const affectsPath = (effect: Effect) => {
    const recursive = effect.kind === 'read' ? effect.content && effect.recursive : effect.kind !== 'write'
    return getRuleTargets(rule, effect, on).some((target) => glob.mayOverlapTarget(target, recursive ?? false))
  }
  const discardsPath = (effect: Effect) =>
    effect.kind === 'git-discard' &&
    call.impact.stakes.some((item) => item.effect === effect && glob.coversPath(item.name))
  return call.effects.some(
    (effect) => (matchesTool || matchesInvocation(rule, effect.by)) && (affectsPath(effect) || discardsPath(effect)),
  )
}

function getRuleTargets(rule: Rule, effect: Effect, on?: string) {
  if (effect.on !== on) return []
  return rule.access === 'change' ? getChangedTargets(effect) : getReferencedTargets(effect)
}

function getRuleGlob(rule: Rule, directories: SessionDirectories): PathGlob | undefined {
  const { path, verdict } = rule
  if (path === undefined) return undefined
  const globsByRule = getOrCreate(globCache, directories, () => new WeakMap())
  return getOrCreate(globsByRule, rule, () => new PathGlob(path, directories, { exactCase: verdict === 'allow' }))
}
