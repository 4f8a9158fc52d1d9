import { expect, it } from 'vitest'
import { NULL_FILE_SYSTEM } from '../src/analysis/file-system.ts'
import { computeApprovalKeys } from '../src/approvals/approval-keys.ts'
import { analyzeToolCall } from '../src/hosts/dsh/tools/analyzer.ts'
import { describeCall, summarizeCall } from '../src/hosts/dsh/tools/describe-call.ts'
import { PLACES } from './analysis/effect-table.ts'

// Rows are [command, hashed property of its effect, key computed by 0.1.0]. The commands are only analysed.
// Keys are stored in `permits.covers`, so a changed key invalidates pending `belay allow` approvals.
const RELEASED_KEYS = [
  ['mkdir out', 'folder', 'ea4caf659ea71e7c6a5c75ebf2ea2489'],
  ['git clean -fd', 'folders', '9f9a354fd686a9b4c01e2eeb7c7d7265'],
  ['git reset --hard', 'what', 'a7dd85571bd2175fc110e68b2eb0d079'],
  ['rm -r build', 'by', '8baef7841175dfd2b6c557a63b6fd273'],
  ['ssh build rm /srv/a', 'on', 'a30df33565345785c9ab93140cdec795'],
  ['mv a b', 'overwrites', '68358c4fd3589d1b5e29fdf354300a13'],
  ['rm a | cat', 'by', '2d2298057e840fb23e92728a610d2f7e'],
  ['kubectl delete namespace shop', 'resource', '8c6e3e8b1be4b4dcb26c4cb07e4ad5f4'],
  ['git push --force origin topic', 'operation', '242029121dce789c2759723f6a8dfd15'],
  ['kill -9 -1', 'how', 'c5fe53f75248b76cdc34e91e5c42d0ba'],
  ['node tidy.js', 'by', '999e9d5fd4ef8789ffeb15188e4ed77c'],
]

it.each(RELEASED_KEYS)(
  'computes the 0.1.0 approval key for `%s`, whose effect has `%s`',
  (command, property, expectedKey) => {
    const args = { command }
    const analysis = analyzeToolCall({
      tool: 'bash',
      args,
      cwd: PLACES.workspace,
      places: PLACES,
      fileSystem: NULL_FILE_SYSTEM,
    })
    const effect = analysis.effects.find((candidate) => property in candidate)
    expect(effect).toBeDefined()
    const call = {
      ...analysis,
      ...describeCall('bash', args),
      summary: summarizeCall('bash', args),
      tool: 'bash',
      args,
      impact: { stakes: [{ effect, name: 'a', fingerprint: '1' }] },
    }
    expect(computeApprovalKeys({ rule: 'user-rule', effect }, call)).toEqual([expectedKey])
  },
)
