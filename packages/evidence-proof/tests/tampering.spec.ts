import { cpSync, globSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { sha256 } from '@dsh-belay/core-engine/internal'
import { belay, buildPackages, scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { beforeAll, describe, expect, it } from 'vitest'
import { parseEnvelope, signEnvelope } from '../src/case/envelope.ts'
import { CaseState, TamperedError } from '../src/case/replay.ts'
import { createSubject, toStatement } from '../src/case/statements.ts'
import { exportCase } from '../src/delivery/export.ts'
import { signAcceptance, verifyDelivery } from '../src/delivery/verify.ts'
import { FIX_STEP } from './cli-case.ts'
import { createLocalCase } from './local-case.ts'

let trustedCase
let otherCase
let originalDelivery

const observation = {
  at: 1,
  session: 's',
  call: 'c',
  tool: 'read',
  arguments: sha256(''),
  status: 'succeeded',
  result: sha256(''),
  changed: [],
}

/** Records: 0 work order, 1 observation, 2 authorization, 3 receipt, 4 verdict, 5 observation. */
async function createDelivery(localCase) {
  const { proofCase, apply, getKey, trustedKey, tempDir } = localCase
  proofCase.append('observation', observation)
  await apply(FIX_STEP)
  const covers = (await proofCase.getState()).head
  proofCase.append('verdict', { at: 2, covers, verdict: 'VERIFIED', reason: '2 tests passed' }, getKey('verifier'))
  proofCase.append('observation', observation)
  const { delivery } = await exportCase(proofCase, tempDir.path('delivery'))
  signAcceptance(await verifyDelivery(delivery, trustedKey), getKey('acceptor'), { decision: 'accepted', note: '' })
  return delivery
}

beforeAll(async () => {
  trustedCase = await createLocalCase()
  otherCase = await createLocalCase()
  originalDelivery = await createDelivery(trustedCase)
  await createDelivery(otherCase)
  await buildPackages(['cli'])
}, 180_000)

function copyDelivery() {
  const directory = scratchDir()
  cpSync(originalDelivery, directory.dir, { recursive: true })
  return directory
}

const readLogLines = (directory) => directory.read('log.jsonl').trimEnd().split('\n')
const editLog = (edit) => (directory) =>
  directory.write({ 'log.jsonl': `${edit(readLogLines(directory)).join('\n')}\n` })
const decodeStatement = (line) => JSON.parse(parseEnvelope(line.trim()).payload.toString())

function resignEnvelope(line, key, edit = (_statement) => {}) {
  const statement = decodeStatement(line)
  edit(statement)
  return signEnvelope(statement, key)
}
const resignRecord = (seq, key, edit?) => editLog((lines) => lines.with(seq, resignEnvelope(lines[seq], key(), edit)))
const resignFile = (name, key, edit?) => (directory) =>
  directory.write({ [name]: `${resignEnvelope(directory.read(name), key(), edit)}\n` })
const getRecorderKey = () => trustedCase.proofCase.recorderKey

it('verifyDelivery accepts an unmodified delivery, whose summary escapes HTML', async () => {
  const { state, acceptance } = await verifyDelivery(originalDelivery, trustedCase.trustedKey)

  expect([state.outcome.verdict, acceptance.decision]).toEqual(['VERIFIED', 'accepted'])
  expect(readFileSync(`${originalDelivery}/summary.html`, 'utf8')).toContain('Fix the &#60;script&#62;total')
})

it("verifyDelivery ignores a file manager's metadata", async () => {
  const directory = copyDelivery().write({ '.DS_Store': 'x', 'blobs/Thumbs.db': 'x', '._log.jsonl': 'x' })

  expect((await verifyDelivery(directory.dir, trustedCase.trustedKey)).state.outcome.verdict).toBe('VERIFIED')
})

it('verifyDelivery rejects a modified byte in any file', async () => {
  const directory = copyDelivery()
  const files = globSync('**', { cwd: directory.dir }).filter((file) => statSync(directory.path(file)).isFile())
  expect(files).toHaveLength(6)

  for (const file of files) {
    const bytes = readFileSync(directory.path(file))
    // Half of the offsets are near the end, which contains the signature and the newline.
    const position = fc.oneof(
      fc.nat(bytes.length - 1),
      fc.nat(Math.min(bytes.length - 1, 190)).map((offsetFromEnd) => bytes.length - 1 - offsetFromEnd),
    )
    const property = fc.asyncProperty(position, fc.integer({ min: 1, max: 255 }), async (index, xorMask) => {
      writeFileSync(directory.path(file), bytes.with(index, bytes[index] ^ xorMask))
      await expect(verifyDelivery(directory.dir, trustedCase.trustedKey)).rejects.toThrow(TamperedError)
    })
    await fc.assert(property, { seed: 8, numRuns: 60 })
    writeFileSync(directory.path(file), bytes)
  }
})

it.each([
  [
    'a removed record',
    editLog((lines) => lines.toSpliced(1, 1)),
    'record 1 was signed as record 2: records were removed or reordered',
  ],
  ['reordered records', editLog(([a, b, c, ...rest]) => [a, c, b, ...rest]), 'records were removed or reordered'],
  ['a truncated log', editLog((lines) => lines.slice(0, -1)), 'was signed for 6 records, but the log has 5'],
  [
    'a truncated record',
    (directory) => directory.write({ 'log.jsonl': directory.read('log.jsonl').slice(0, -9) }),
    'cut off in the middle of a record',
  ],
  [
    'a rewritten record',
    resignRecord(1, getRecorderKey, ({ predicate }) => Object.assign(predicate, { tool: 'x' })),
    'record 2 does not follow',
  ],
  [
    'a bundle signed with other keys',
    (directory) => cpSync(otherCase.tempDir.path('delivery'), directory.dir, { recursive: true }),
    'not signed by the trusted key',
  ],
  [
    'a widened work order',
    resignRecord(0, getRecorderKey, ({ predicate }) => predicate.writable.push('**')),
    "needs the manager's signature, but has the recorder's",
  ],
  [
    "the recorder's verdict",
    resignRecord(4, getRecorderKey),
    "record 4 (verdict) needs the verifier's signature, but has the recorder's",
  ],
  [
    "the verifier's acceptance",
    resignFile('acceptance.dsse.json', () => trustedCase.getKey('verifier')),
    "needs the acceptor's signature, but has the verifier's",
  ],
  [
    "another case's acceptance",
    (directory) => directory.write({ 'acceptance.dsse.json': otherCase.tempDir.read('delivery/acceptance.dsse.json') }),
    "an unknown key's",
  ],
  ['an extra file', (directory) => directory.write({ 'run-me.sh': '' }), 'run-me.sh does not belong to the delivery'],
  ['an extra blob', (directory) => directory.write({ [`blobs/${sha256('')}`]: '' }), 'does not belong to the delivery'],
  [
    'an extra directory',
    (directory) => mkdirSync(directory.path('blobs/more')),
    'blobs/more does not belong to the delivery',
  ],
  ['a missing file', (directory) => directory.remove('summary.html'), 'summary.html is missing'],
  [
    'a symlink',
    (directory) => {
      directory.remove('summary.html')
      symlinkSync(`${originalDelivery}/summary.html`, directory.path('summary.html'))
    },
    'summary.html is a symbolic link',
  ],
  [
    'an escaping path in the manifest',
    resignFile('manifest.dsse.json', getRecorderKey, ({ subject }) => subject.push(createSubject('../x', sha256('')))),
    '../x, which escapes the delivery',
  ],
  [
    'an escaping path in a patch',
    resignRecord(2, getRecorderKey, ({ predicate }) => Object.assign(predicate.changes[0], { path: 'src/../../x' })),
    'escapes the workspace',
  ],
  [
    'CRLF line ends',
    (directory) => directory.write({ 'log.jsonl': directory.read('log.jsonl').replaceAll('\n', '\r\n') }),
    'changed to CRLF',
  ],
  [
    'a changed byte',
    (directory) => directory.write({ 'summary.html': directory.read('summary.html').replace('Fix', 'Mix') }),
    'summary.html does not match the log',
  ],
])('`belay proof verify` rejects %s', async (_name, tamper, reason) => {
  const directory = copyDelivery()
  tamper(directory)

  const { exitCode, stdout } = await belay([
    'proof',
    'verify',
    directory.dir,
    '--key',
    trustedCase.tempDir.path('keys/manager.pub'),
  ])
  expect([exitCode, stdout.split(':')[0]]).toEqual([1, 'INVALID'])
  expect(stdout).toContain(reason)
})

describe("with the recorder's key, which the agent can read", () => {
  /** Replays the log followed by `records`, signed with the recorder's key. */
  async function replayForgedRecords(...records) {
    const [order, ...rest] = readLogLines(copyDelivery())
    const state = await CaseState.from(order)
    await state.applyRecords(rest)
    for (const [kind, fields] of records) {
      const { length: seq, head: prev } = state.head
      const predicate = { seq, prev, at: Date.now(), ...(fields ?? { authorization: prev, applied: true }) }
      await state.applyRecords([
        signEnvelope(toStatement(kind, [createSubject('work-order', state.digests[0])], predicate), getRecorderKey()),
      ])
    }
    return state
  }
  const createPatchRecords = (path, fields = {}) => [
    [
      'authorization',
      {
        session: 's',
        arguments: sha256(''),
        bytes: 1,
        changes: [{ path, before: null, after: sha256(''), executable: false }],
        ...fields,
      },
    ],
    ['receipt'],
  ]

  it.each([
    ['test/cart.test.js', {}, 'REFUTED', 'test/cart.test.js belongs to the frozen tests'],
    ['src/Conftest.py', {}, 'REFUTED', 'src/Conftest.py belongs to the frozen tests'],
    ['README.md', {}, 'REFUTED', 'README.md is outside the writable paths'],
    ['src/late.js', { at: 8e15 }, 'REFUTED', 'the deadline passed'],
    ['src/more.js', {}, 'UNKNOWN', 'patches that the verifier has not tested'],
  ])('a forged receipt for %s invalidates the VERIFIED verdict', async (path, fields, verdict, reason) => {
    expect((await replayForgedRecords(...createPatchRecords(path, fields))).outcome).toEqual({
      verdict,
      reason: expect.stringContaining(reason),
    })
  })

  it('a receipt that refers to an observation is rejected', async () => {
    await expect(replayForgedRecords(['observation', observation], ['receipt'])).rejects.toThrow(
      'is a receipt without a matching authorization',
    )
  })

  it('a modified summary is rejected, even with a re-signed manifest', async () => {
    const directory = copyDelivery().write({ 'summary.html': 'All is well' })
    resignFile('manifest.dsse.json', getRecorderKey, ({ subject }) =>
      subject.splice(1, 1, createSubject('summary.html', sha256('All is well'))),
    )(directory)

    await expect(verifyDelivery(directory.dir, trustedCase.trustedKey)).rejects.toThrow(
      'summary.html does not match the log',
    )
  })

  it('an acceptance copied to a later delivery is rejected', async () => {
    trustedCase.proofCase.append('observation', observation)
    const { delivery } = await exportCase(trustedCase.proofCase)
    cpSync(`${originalDelivery}/acceptance.dsse.json`, `${delivery}/acceptance.dsse.json`)

    await expect(verifyDelivery(delivery, trustedCase.trustedKey)).rejects.toThrow(
      'acceptance.dsse.json was signed for 6 records',
    )
  })
})
