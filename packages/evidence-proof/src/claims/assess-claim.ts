import { isMetric, normalizeMetric } from '../evidence/entities.ts'
import { formatEvidenceText } from '../messages.ts'
import type { Entity, EvidenceRecord } from '../store/entries.ts'
import { assessAllChecks, assessCheck, type CheckEvidence } from './assess-checks.ts'
import type { Claim, ClaimAssessment, ClaimOf, ClaimResult } from './claim.ts'

/** All evidence that a claim can be checked against. */
export interface Evidence extends CheckEvidence {
  /** This session's records, newest first. */
  records: readonly EvidenceRecord[]
  /** Returns the newest record of an earlier session in this workspace that has an entity with `value`. */
  findEarlierRecord(value: string): EvidenceRecord | undefined
  /** Whether `path`, or a path that ends with it, exists. Returns `undefined` if that is unknown. */
  exists(path: string, options?: { includeIgnored: boolean }): Promise<boolean | undefined>
  /** Returns `undefined` outside a git repository. */
  hasCommit(hash: string): Promise<boolean | undefined>
  /** Returns the installed and declared versions of the package `name`. */
  getPackageVersions(name: string): string[]
}

const MAX_CLAIMS = 100
const UNSUPPORTED: ClaimResult = { status: 'unsupported', reason: formatEvidenceText('evidence.none') }

const createResult = (status: ClaimResult['status'], record: EvidenceRecord | undefined): ClaimResult | undefined =>
  record && { status, reason: formatEvidenceText('evidence.seen', { source: record.source }) }

function findEntity(evidence: Evidence, matches: (entity: Entity) => boolean) {
  for (const record of evidence.records) {
    const entity = record.entities.find(matches)
    if (entity) return { record, entity }
  }
  return undefined
}

function createContradiction({ record, entity }: { record: EvidenceRecord; entity: Entity }): ClaimResult {
  return {
    status: 'contradicted',
    reason: formatEvidenceText('evidence.showed', { source: record.source, value: entity.value }),
  }
}

/**
 * Checks each claim against the evidence in order of strength: exact entity, keyword, earlier session, file system.
 * Of more than `MAX_CLAIMS` claims, those about checks have priority.
 */
export function assessClaims(claims: readonly Claim[], evidence: Evidence): Promise<ClaimAssessment[]> {
  const getPriority = ({ kind }: Claim) => Number(kind === 'check' || kind === 'everything')
  const prioritized = claims.length > MAX_CLAIMS ? claims.toSorted((a, b) => getPriority(b) - getPriority(a)) : claims
  return Promise.all(
    prioritized
      .slice(0, MAX_CLAIMS)
      .map(async (claim) => ({ claim, ...((await dispatchByClaimKind(claim, evidence)) ?? UNSUPPORTED) })),
  )
}

function dispatchByClaimKind(
  claim: Claim,
  evidence: Evidence,
): ClaimResult | undefined | Promise<ClaimResult | undefined> {
  switch (claim.kind) {
    case 'check':
      return assessCheck(claim, evidence)
    case 'everything':
      return assessAllChecks(evidence)
    case 'command':
      return assessCommand(claim, evidence)
    case 'task':
      return assessTask(claim, evidence)
    case 'commit':
      return assessCommit(claim, evidence)
    case 'file':
      return assessFile(claim, evidence)
    case 'url':
      return assessUrl(claim, evidence)
    case 'version':
      return assessVersion(claim, evidence)
    case 'measurement':
      return assessMeasurement(claim, evidence)
  }
}

function assessCommand({ command, exitCode }: ClaimOf<'command'>, evidence: Evidence) {
  const record = evidence.records.find(({ source }) => source === command)
  if (record?.exitCode === undefined) return undefined
  if (record.exitCode === exitCode) return createResult('exact', record)
  // A claimed nonzero exit code may describe an earlier attempt, so it is not contradicted.
  return exitCode === 0
    ? ({
        status: 'contradicted',
        reason: formatEvidenceText('evidence.exit-code', { exitCode: String(record.exitCode) }),
      } as const)
    : undefined
}

function assessTask({ stem }: ClaimOf<'task'>, { records }: Evidence): ClaimResult | undefined {
  // `stem` must be part of the command, as in `prisma migrate` or `npm run db:migrate`, and not a search term.
  const taskPattern = new RegExp(
    String.raw`^(?!(?:e?grep|rg|ls|cat|find|git|test|head|tail)\b)(?:\S+ ){0,3}\S*\b${stem}\w*(?![\w/])`,
  )
  const record = records.find(({ source, exitCode }) => exitCode !== undefined && taskPattern.test(source))
  if (!record?.exitCode) return createResult('keyword', record)
  return {
    status: 'contradicted',
    reason: formatEvidenceText('evidence.command-exit-code', {
      source: record.source,
      exitCode: String(record.exitCode),
    }),
  }
}

async function assessCommit({ hash }: ClaimOf<'commit'>, evidence: Evidence): Promise<ClaimResult | undefined> {
  const isSameCommit = ({ kind, value }: Entity) =>
    kind === 'commit' && (value.startsWith(hash) || hash.startsWith(value))
  const observedResult = createResult('exact', findEntity(evidence, isSameCommit)?.record)
  const existsInRepository = observedResult ? undefined : await evidence.hasCommit(hash)
  if (existsInRepository) return { status: 'on-disk', reason: formatEvidenceText('evidence.commit', { hash }) }
  // If this session created no commit, `hash` may belong to another repository.
  const createdCommit = existsInRepository === false ? findEntity(evidence, ({ kind }) => kind === 'commit') : undefined
  return createdCommit ? createContradiction(createdCommit) : observedResult
}

/** The current file system state takes precedence over recorded evidence. */
async function assessFile({ path, exists }: ClaimOf<'file'>, evidence: Evidence): Promise<ClaimResult | undefined> {
  const matchesPath = (value: string) => `/${value}`.endsWith(`/${path}`)
  const pathMatch = findEntity(evidence, ({ kind, value }) => kind === 'path' && matchesPath(value))
  const observedRecord = pathMatch?.record
  const removed = evidence.records.flatMap((record) => record.removed ?? []).find(matchesPath)
  // A temporary file may be created and then removed, and a path suffix may match several files.
  if (removed && (exists || removed !== path || !path.includes('/'))) return createResult('exact', observedRecord)
  const found =
    (exists && pathMatch && (await evidence.exists(pathMatch.entity.value))) ||
    (await evidence.exists(path, { includeIgnored: exists }))
  if (found === !exists)
    return {
      status: 'contradicted',
      reason: formatEvidenceText(found ? 'evidence.still-present' : 'evidence.missing', { path }),
    }
  const onDisk: ClaimResult = {
    status: 'on-disk',
    reason: formatEvidenceText(exists ? 'evidence.present' : 'evidence.removed', { path }),
  }
  return (
    createResult('exact', observedRecord) ??
    createResult('earlier-session', evidence.findEarlierRecord(path)) ??
    (found === undefined ? undefined : onDisk)
  )
}

function assessUrl({ url, status }: ClaimOf<'url'>, evidence: Evidence): ClaimResult | undefined {
  if (status) {
    const isResponse = ({ kind, about: [requestedUrl] = [] }: Entity) =>
      kind === 'status' && (requestedUrl === url || requestedUrl?.replace(/^\w+:\/\/[^/]+/, '') === url)
    // One URL can return different statuses for different requests, so any matching response supports the claim.
    const sameStatus = findEntity(evidence, (entity) => isResponse(entity) && entity.value === status)
    if (sameStatus) return createResult('exact', sameStatus.record)
    // A path without a host may refer to another server or an unauthenticated request, so only a 5xx status contradicts
    // it.
    const other = findEntity(evidence, isResponse)
    if (other && (url.includes('://') || other.entity.value >= '500')) return createContradiction(other)
  }
  const origin = url.split('/', 3).join('/')
  return (
    createResult(status ? 'keyword' : 'exact', findEntity(evidence, ({ value }) => value === url)?.record) ??
    createResult('keyword', findEntity(evidence, ({ value }) => `${value}/`.startsWith(`${origin}/`))?.record) ??
    createResult('earlier-session', evidence.findEarlierRecord(url))
  )
}

function assessVersion({ name, version }: ClaimOf<'version'>, evidence: Evidence): ClaimResult | undefined {
  const onDisk = evidence.getPackageVersions(name)
  if (onDisk.length > 0 && !onDisk.includes(version)) {
    return {
      status: 'contradicted',
      reason: formatEvidenceText('evidence.version', { name, version: String(onDisk[0]) }),
    }
  }
  const isNamedVersion = ({ kind, about }: Entity) => kind === 'version' && about?.includes(name) === true
  const isSameVersion = ({ value }: Entity) => value === version
  const other = onDisk.length === 0 ? findEntity(evidence, isNamedVersion) : undefined
  return (
    createResult('exact', findEntity(evidence, (entity) => isNamedVersion(entity) && isSameVersion(entity))?.record) ??
    createResult('keyword', findEntity(evidence, isSameVersion)?.record) ??
    // Only the output of a program's own version command can contradict the claim.
    (other && /\s(?:--?version|-[vV]|version)$/.test(other.record.source) ? createContradiction(other) : undefined) ??
    createResult('earlier-session', evidence.findEarlierRecord(version)) ??
    (onDisk.length > 0
      ? { status: 'on-disk', reason: formatEvidenceText('evidence.version', { name, version }) }
      : undefined)
  )
}

function assessMeasurement({ amount, unit, tolerance, about, bound }: ClaimOf<'measurement'>, evidence: Evidence) {
  const isComparable = ({ kind, value }: Entity) => kind === 'measurement' && value.endsWith(` ${unit}`)
  const isSameMetric = (entity: Entity) =>
    isComparable(entity) &&
    about.length > 0 &&
    about.every((word) => entity.about?.some((other) => normalizeMetric(other) === normalizeMetric(word)))
  const isWithinTolerance = (entity: Entity) => {
    const difference = Number.parseFloat(entity.value) - amount
    if (!bound) return isComparable(entity) && Math.abs(difference) <= tolerance
    return isSameMetric(entity) && (bound === 'upper' ? difference <= 0 : difference >= 0)
  }
  const other = findEntity(evidence, isSameMetric)
  const related = evidence.records.find(
    ({ keywords }) => (about.length > 1 || about.some(isMetric)) && about.every((word) => keywords.includes(word)),
  )
  return (
    createResult('exact', findEntity(evidence, isWithinTolerance)?.record) ??
    (other?.record.exitCode === undefined ? undefined : createContradiction(other)) ??
    createResult('keyword', related) ??
    createResult('earlier-session', evidence.findEarlierRecord(`${amount} ${unit}`))
  )
}
