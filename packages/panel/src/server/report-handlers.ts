import type { Belay, StatusSection } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import {
  escapeControlCharacters,
  getEnglishText,
  getErrorMessage,
  type LocalizedText,
  type OpenItem,
  type Report,
  SessionTurns,
  sha256,
  type TurnPeriod,
  truncateText,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import type { Handlers, ReportItem, TurnAddress } from '../protocol.ts'
import { viewContextSchema } from './view-context.ts'

const MAX_FILES = 500
const MAX_DIFF_CHARS = 200_000

const turnAddressSchema = z.union([
  z.object({ sessionId: z.string(), number: z.number() }),
  z.object({ sessionId: z.string(), since: z.number(), until: z.number() }),
])

type ReportServices = Pick<Belay, 'storage' | 'status' | 'queryReport'>
type FileOptions = Pick<Parameters<Belay['queryReport']>[0], 'includeDiffs' | 'omitFiles' | 'fileFilter'>

/** Creates the API handlers that expose `belay report` to the client. A turn's report is that of the turn's period. */
export function createReportHandlers(belay: ReportServices): Handlers<'report' | 'turn' | 'diff'> {
  const sessionTurns = new SessionTurns(belay.storage)

  async function querySessionReport({ sessionId, workspace }: ViewContext) {
    const query = { directory: workspace ?? '/', omitFiles: true }
    const openSessionReport = sessionId ? await belay.queryReport({ ...query, sessionId }) : undefined
    return openSessionReport ?? (workspace ? belay.queryReport(query) : undefined)
  }

  async function queryTurnReport(input: unknown, options: FileOptions) {
    const address = turnAddressSchema.parse(input)
    const turn = findTurn(sessionTurns.listTurns(address.sessionId), address)
    if (!turn) return undefined
    const period = { since: turn.startedAt, until: turn.until }
    const report = await belay.queryReport({ directory: '/', sessionId: address.sessionId, ...period, ...options })
    return report && { turn, report }
  }

  return {
    async report(input) {
      const viewContext = viewContextSchema.parse(input)
      const report = await querySessionReport(viewContext)
      const sessionId = report?.rootSessionIds[0]
      const turns = sessionId ? sessionTurns.listTurns(sessionId) : []
      const items = report ? listReportItems(report) : []
      return {
        sessionId,
        items,
        stateItems: await listStateItems(belay.status.sections, { ...viewContext, ...(sessionId && { sessionId }) }),
        facts: report?.facts ?? [],
        sections: report?.sections ?? [],
        turnCount: turns.length,
        hasHistory: turns.some(({ historyId }) => historyId),
        version: sha256(JSON.stringify([items, sessionTurns.getUndoVersion()])),
      }
    },
    async turn(input) {
      const { omitFiles } = z.object({ omitFiles: z.boolean().default(false) }).parse(input)
      const result = await queryTurnReport(input, { omitFiles })
      if (!result) return null
      const { turn, report } = result
      return {
        ...turn,
        ending: report.ending,
        status: report.status,
        cost: report.facts.find(({ label }) => getEnglishText(label) === 'Cost')?.value,
        items: listReportItems(report),
        files: report.files.slice(0, MAX_FILES),
        fileCount: report.files.length,
        changeState: sessionTurns.getChangeState(turn),
      }
    },
    async diff(input) {
      const { path } = z.object({ path: z.string() }).parse(input)
      // The client received the path with its control characters escaped.
      const fileFilter = (candidate: string) => escapeControlCharacters(candidate) === path
      const files = (await queryTurnReport(input, { includeDiffs: true, fileFilter }))?.report.files ?? []
      return truncateText(files.find((file) => fileFilter(file.path))?.diff ?? '', MAX_DIFF_CHARS)
    },
  }
}

function listReportItems({ attention }: Report<LocalizedText>): ReportItem[] {
  return attention.map(({ kind, text, links, command, failsRun }) => ({
    text,
    tone: failsRun || kind === 'stop' ? 'danger' : 'warning',
    links,
    command,
  }))
}

function findTurn(turns: readonly TurnPeriod[], address: TurnAddress): TurnPeriod | undefined {
  if ('number' in address) return turns[address.number - 1]
  return turns.find(({ startedAt }) => startedAt >= address.since && startedAt <= address.until)
}

/** A section that throws must not look like one with nothing to report. */
async function listStateItems(sections: readonly StatusSection[], viewContext: ViewContext): Promise<OpenItem[]> {
  const listSectionItems = async (section: StatusSection): Promise<readonly OpenItem[]> => {
    try {
      return (await section.listOpenItems?.(viewContext)) ?? []
    } catch (error) {
      const cause = `${section.id}: ${getErrorMessage(error)}`
      return [{ text: { en: `This list is incomplete. ${cause}`, zh: `此列表不完整。${cause}` }, tone: 'warning' }]
    }
  }
  return (await Promise.all(sections.map(listSectionItems))).flat()
}
