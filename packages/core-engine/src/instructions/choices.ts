/** Recognizes a choice between alternatives, so that a later choice can replace an earlier one. */

const ALTERNATIVES: Readonly<Record<string, string>> = {
  'JavaScript package manager': 'npm pnpm yarn bun',
  'Python package manager': 'pip uv poetry pipenv conda pdm',
  'JavaScript test runner': 'jest vitest mocha ava',
  'Python test runner': 'pytest unittest',
  'JavaScript formatter': 'prettier biome',
  'JVM build tool': 'maven gradle',
  'container engine': 'docker podman',
  indentation: 'tabs spaces',
}
const TOPICS = new Map(
  Object.entries(ALTERNATIVES).flatMap(([topic, values]) => values.split(' ').map((value) => [value, topic])),
)
const NAME = String.raw`\x60?([a-z](?:[\w+#-]|\.\w)*)\x60?`
const CHOSEN = new RegExp(
  String.raw`(?<!(?:n't|not|never|stop|avoid|longer|ever) |(?:不要?|别|禁止|不[能准许得])再?使?)(?:\b(?:uses?|using|prefers?|(?:switch|switched|stick) (?:back )?(?:to|with)|indent with|package manager(?: is|:)) (?:only |\d[- ])?|(?:用|换成|改成)\s*)${NAME}`,
  'i',
)
const REJECTED = new RegExp(
  String.raw`(?:\b(?:instead of|rather than|over|not|never)(?: use)? |(?:而不是|而非|代替|替代|不要再?使?用|别再?用|不用)\s*)${NAME}`,
  'i',
)
const REPLY_LANGUAGE =
  /\b(?:answer|reply|respond|talk|speak)(?: to)?(?: me)?(?: only)? in (english|chinese|japanese|korean|german|french|spanish)\b|(中文|英文|英[语語])(?:回答|回[复覆]|交流|沟通|对话|[和跟]我)|^(?:[请請]|你)*[说說讲](中文)[。！]?$/i

export interface Choice {
  /** Set if `value` is one of a known set of alternatives. */
  topic: string | undefined
  value: string
  /** The alternative that the text names and rules out. */
  rejected: string | undefined
}

export function parseChoice(text: string): Choice | undefined {
  const [, language, chineseName, spokenName] = REPLY_LANGUAGE.exec(text) ?? []
  if (language || chineseName || spokenName) {
    const value = language?.toLowerCase() ?? ((chineseName ?? spokenName) === '中文' ? 'chinese' : 'english')
    return { topic: 'reply language', value, rejected: undefined }
  }
  const value = CHOSEN.exec(text)?.[1]?.toLowerCase()
  if (!value || /^(?:the|an?|it|this|that|my|our)$/.test(value)) return undefined
  return { topic: TOPICS.get(value), value, rejected: REJECTED.exec(text)?.[1]?.toLowerCase() }
}

/** The known alternatives to `choice`, and the one that it rejects. */
export function listOverriddenValues({ topic = '', value, rejected }: Choice): string[] {
  return [...(ALTERNATIVES[topic]?.split(' ') ?? []), ...(rejected ? [rejected] : [])].filter((each) => each !== value)
}

export function overridesChoice(later: Choice, earlier: Choice): boolean {
  if (later.value === earlier.value) return false
  return later.rejected === earlier.value || (later.topic !== undefined && later.topic === earlier.topic)
}
