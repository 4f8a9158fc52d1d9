import { type CliContext, getErrorMessage, toPrintableJson, UsageError } from '@dsh-belay/core-engine/internal'

type LineHandler = Parameters<CliContext['runBatch']>[0]

interface BatchHandlers {
  handleLine: LineHandler
  onChunk?: (() => void) | undefined
  write(lines: string): Promise<void>
}

/** Streams the JSON Lines of `input` through `handleLine` in order. Skips blank lines. */
export async function processBatch(
  input: AsyncIterable<Uint8Array>,
  { handleLine, onChunk, write }: BatchHandlers,
): Promise<void> {
  const decoder = new TextDecoder()
  let lineNumber = 0
  const processLines = async (lines: readonly string[]) => {
    onChunk?.()
    const results: string[] = []
    for (const line of lines) {
      lineNumber++
      if (line.trim() !== '') results.push(toPrintableJson(await processLine(line, lineNumber, handleLine)))
    }
    if (results.length > 0) await write(results.join('\n'))
  }
  let partialLine = ''
  let endsWithCarriageReturn = false
  for await (const chunk of input) {
    const text = decoder.decode(chunk, { stream: true })
    // A CRLF may be split between two chunks.
    const lines = (endsWithCarriageReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/)
    endsWithCarriageReturn = text.endsWith('\r')
    lines[0] = partialLine + lines[0]
    partialLine = lines.pop() ?? ''
    await processLines(lines)
  }
  await processLines([partialLine + decoder.decode()])
}

async function processLine(line: string, lineNumber: number, handleLine: LineHandler): Promise<object> {
  const start = performance.now()
  let result: object
  try {
    result = await handleLine(parseObject(line))
  } catch (error) {
    if (!(error instanceof UsageError)) throw error
    result = { error: `line ${lineNumber}: ${error.message}` }
  }
  return { ...result, micros: Math.round((performance.now() - start) * 10_000) / 10 }
}

function parseObject(line: string): Record<string, unknown> {
  let value: unknown
  try {
    value = JSON.parse(line)
  } catch (error) {
    throw new UsageError(`not JSON: ${getErrorMessage(error)}`)
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new UsageError('not a JSON object')
  return value as Record<string, unknown>
}
