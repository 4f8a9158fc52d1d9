import type { StatusSection } from '@dsh-belay/core-engine/api'
import {
  createTotalsScopeField,
  type LocalizedText,
  localizeRecognizedText,
  type Pane,
  type Severity,
  type StatusField,
  type Storage,
} from '@dsh-belay/core-engine/internal'
import { OMISSION_TEXT } from '../claims/claim.ts'
import { PACKAGE_NAME } from '../config.ts'
import { getCaseField, getClaimFields } from '../reporting/status-fields.ts'
import type { CaseService } from '../service.ts'
import type { ClaimStatus } from '../store/entries.ts'
import type { EvidenceStore } from '../store/evidence-store.ts'

const PAGE_SIZE = 50

export const NO_CASE_MESSAGE = {
  en: 'No case is open. Make one with "belay proof init", and start DSH with BELAY_CASE set to it.',
  zh: '尚未打开任何工单。请用 "belay proof init" 创建，并在启动 DSH 时设置 BELAY_CASE。',
}

const CLAIM_STATUS_BADGES: Record<ClaimStatus, { text: LocalizedText; tone: Severity }> = {
  exact: { text: { en: 'Proven', zh: '已证实' }, tone: 'good' },
  keyword: { text: { en: 'Related evidence', zh: '有相关证据' }, tone: 'good' },
  'earlier-session': { text: { en: 'Earlier session', zh: '来自先前会话' }, tone: 'good' },
  'on-disk': { text: { en: 'True on disk', zh: '磁盘上属实' }, tone: 'good' },
  unsupported: { text: { en: 'Unsupported', zh: '无证据' }, tone: 'muted' },
  stale: { text: { en: 'Stale', zh: '已过时' }, tone: 'warning' },
  contradicted: { text: { en: 'Contradicted', zh: '与证据矛盾' }, tone: 'danger' },
}

/** Any other origin is the path of the file that contains the claim. */
const ORIGIN_LABELS = new Map<string, LocalizedText>([
  ['answer', { en: 'in an answer', zh: '出自回答' }],
  ['commit message', { en: 'in a commit message', zh: '出自提交说明' }],
])

function createClaimsPane(store: EvidenceStore): Pane {
  const choices = Object.entries(CLAIM_STATUS_BADGES).map(([value, { text }]) => ({ value, label: text }))
  return {
    id: 'claims',
    title: { en: 'Claims', zh: '声明' },
    layout: 'list',
    empty: {
      en: 'When the agent says that tests pass or that a file was made, the claim appears here with its evidence.',
      zh: '当智能体声称测试通过或已创建文件时，该声明及其证据会显示在这里。',
    },
    filters: [{ name: 'standing', label: { en: 'Status', zh: '状态' }, type: 'choice', choices }],
    load({ workspace, values, cursor }) {
      const claims = store.listClaims({
        workspace,
        status: values.standing,
        before: Number(cursor) || undefined,
        limit: PAGE_SIZE,
      })
      const items = claims.map(({ id, at, session, text, status, reason, origin }) => ({
        id: String(id),
        at,
        session,
        title: text === OMISSION_TEXT ? { en: text, zh: '（回答没有提到这次失败）' } : text,
        subtitle: localizeRecognizedText(reason, 'evidence.'),
        badges: [CLAIM_STATUS_BADGES[status], { text: ORIGIN_LABELS.get(origin) ?? origin }],
      }))
      return { items, ...(claims.length === PAGE_SIZE && { next: String(claims.at(-1)?.id) }) }
    },
  }
}

/** Counts what the claims pane lists for `workspace`. */
function getClaimTotals(store: EvidenceStore, workspace: string | undefined): StatusField[] {
  const counts = store.countClaims(workspace)
  const totalCount = counts.values().reduce((sum, count) => sum + count, 0)
  return [
    createTotalsScopeField(workspace ? 'workspace' : 'all'),
    { label: { en: 'Claims checked', zh: '已核查的声明' }, value: String(totalCount) },
    ...(['contradicted', 'stale', 'unsupported'] as const).map((status) => {
      const { text, tone } = CLAIM_STATUS_BADGES[status]
      return { label: text, value: String(counts.get(status) ?? 0), ...(counts.has(status) && { tone }) }
    }),
  ]
}

function createCasePane(caseService: CaseService | undefined): Pane {
  return {
    id: 'case',
    title: { en: 'Signed delivery', zh: '签名交付' },
    layout: 'cards',
    empty: NO_CASE_MESSAGE,
    load: async () =>
      caseService
        ? { items: [{ id: 'case', title: caseService.directory, facts: await caseService.getStatusFields() }] }
        : {},
  }
}

export function createEvidenceSection(
  storage: Storage,
  store: EvidenceStore,
  caseService: CaseService | undefined,
): StatusSection {
  return {
    id: PACKAGE_NAME,
    title: { en: 'Evidence', zh: '证据' },
    description: {
      en: 'What the agent claimed, compared with what really ran and changed.',
      zh: '将智能体的说法与实际运行和修改的内容进行比对。',
    },
    labels: { challenge: { en: 'Challenged', zh: '已质疑' } },
    summary: () => [createTotalsScopeField('all'), ...getClaimFields(storage), getCaseField(caseService?.cachedState)],
    getHeadline: ({ workspace }) => getClaimTotals(store, workspace),
    getCompactSummary: () => (caseService ? [getCaseField(caseService.cachedState)] : []),
    panes: [createClaimsPane(store), createCasePane(caseService)],
  }
}
