import { stem } from 'porter2'

const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could d did
  do does doing during each for from had has have having he her here hers him his how i if in into is it
  its just ll m me might more most much my of on or other our ours re s shall she should so some such than that the
  their theirs them then there these they this those to too us ve very was we were what when where whether which
  while who whom whose why will with would you your yours`.split(/\s+/),
)

/** Irregular forms that a suffix stemmer misses. Records often use the past tense, and queries the present. */
const IRREGULAR_FORMS = new Map(
  `begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
  choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
  find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
  go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept,
  know knew known, lead led, lose lost, make made, mean meant, meet met, override overrode overridden,
  overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt, rerun reran, rewrite rewrote rewritten,
  run ran, say said, see saw seen, sell sold, send sent, show shown, sleep slept, speak spoke spoken, spend spent,
  stick stuck, take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood,
  win won, write wrote written`
    .split(/,\s+/)
    .map((forms) => forms.split(' '))
    .flatMap(([base = '', ...forms]) => forms.map((form) => [form, base] as const)),
)

/** Words that phrase a question more often than they name its subject. */
const GENERIC_STEMS = new Set(
  'consider describe feel get go kind like likely make mention new plan recently say sort take tell thing think type use want way'
    .split(' ')
    .map(stem),
)

export function isGenericStem(term: string): boolean {
  return GENERIC_STEMS.has(term)
}

/** Returns the stem of the lower-case `word`, or `undefined` for a stop word. */
export function getStem(word: string): string | undefined {
  return STOP_WORDS.has(word) ? undefined : stem(IRREGULAR_FORMS.get(word) ?? word)
}
