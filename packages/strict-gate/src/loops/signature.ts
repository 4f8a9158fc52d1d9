const EDGE_LENGTH = 4000
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const ANSI_COLOR = /\u001b\[[\d;]*m/g
/** npm and pip print update notices only on some runs. */
const UPDATE_NOTICE = /^(?:npm notice|\[notice]).*/gm
const DATE =
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+|\b\d{4}-\d\d-\d\dT?/g
const TIME_OF_DAY = /\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[AP]M)?/g
const DURATION = /(?<![\d.])[\d.]+ ?(?:[nµμum]?s|m|min|sec(?:ond)?s?|毫秒|秒)(?![a-z])|duration_ms:? [\d.]+/gi
const RANDOM_ID = /\b(?:0x[\da-f]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{7,}|pid[ =:]*\d+)\b|\/tmp\/\S+/gi
const SOURCE_POSITION = /(?<=[a-z]):\d+(?::\d+)?|\bline \d+|\(\d+,\d+\)|^[ >❯]*\d+ ?\|/gm
const WORD = /[^\s'"`‘’“”()[\]{}<>,;:：，]+/g
const PATH = /[\\/]|\.[a-z]\w{0,4}\.?$/i

export function removeTimings(text: string): string {
  return [DATE, TIME_OF_DAY, DURATION].reduce((rest, timing) => rest.replace(timing, ''), text)
}

/** Returns the head and tail of `text` without the parts that vary between runs, such as times and ids. */
export function normalizeOutput(text: string): string {
  const stripNoise = (part: string) =>
    [ANSI_COLOR, UPDATE_NOTICE, SOURCE_POSITION, DATE, TIME_OF_DAY, DURATION, RANDOM_ID]
      .reduce((rest, noise) => rest.replace(noise, ''), part)
      .replace(/\s+/g, ' ')
      .trim()
  if (text.length <= EDGE_LENGTH * 4) return stripNoise(text)
  // Truncate after normalization, so that a longer duration does not shift the boundary.
  const [head, tail] = [stripNoise(text.slice(0, EDGE_LENGTH * 2)), stripNoise(text.slice(-EDGE_LENGTH * 2))]
  return `${head.slice(0, EDGE_LENGTH)} ${tail.slice(-EDGE_LENGTH)}`
}

/**
 * Removes paths, numbers and whitespace from `normalizedOutput`. `names` are file names that do not look like paths.
 */
export function computeFailureSignature(normalizedOutput: string, names: readonly string[] = []): string {
  return normalizedOutput
    .replace(WORD, (word) => (PATH.test(word) || names.includes(word) ? '' : word))
    .replace(/\b[A-Z]:|-?\d[\d.,]*|\s/g, '')
}
