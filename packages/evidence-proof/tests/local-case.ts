import type { KeyObject } from 'node:crypto'
import { resolveSessionDirectories } from '@dsh-belay/core-engine/internal'
import { type FileContents, registerCleanup, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { applyPatch } from '../src/case/apply-patch.ts'
import { Case } from '../src/case/case.ts'
import { type CaseRequest, initCase } from '../src/case/init.ts'
import { decryptKey, readPublicKey, type UserRole } from '../src/case/keys.ts'
import { verifyCase } from '../src/verifier/verifier.ts'
import { PASSPHRASE, SHOP_FILES } from './cli-case.ts'

/** Creates a case in this process, without a host or the CLI. */
export async function createLocalCase(request: Partial<CaseRequest> = {}, files: FileContents = SHOP_FILES) {
  const repo = scratchRepo(files)
  const tempDir = scratchDir()
  const defaults = {
    directory: tempDir.path('case'),
    keys: tempDir.path('keys'),
    goal: 'Fix the <script>total</script>',
    writable: ['src'],
    tests: { command: ['node', '--test'], timeoutSeconds: 60, minPassed: 1 },
    limits: { patches: 100, patchBytes: 10_000, patchPaths: 4 },
    deadline: Date.now() + 3_600_000,
  }
  const created = await initCase(
    { ...defaults, ...request },
    resolveSessionDirectories(repo.dir),
    async () => PASSPHRASE,
  )
  const proofCase = await Case.open(created.caseDirectory)
  registerCleanup(() => proofCase.close())
  const decryptedKeys: Partial<Record<UserRole, KeyObject>> = {}
  const getKey = (role: UserRole) => {
    decryptedKeys[role] ??= decryptKey(created.keysDirectory, role, {
      passphrase: PASSPHRASE,
      order: proofCase.orderDigest,
    })
    return decryptedKeys[role]
  }
  return {
    repo,
    tempDir,
    proofCase,
    getKey,
    trustedKey: readPublicKey(`${created.keysDirectory}/manager.pub`),
    apply: (...changes: object[]) => applyPatch(proofCase, { changes }, 'session'),
    verify: () => verifyCase(proofCase, getKey('verifier'), [created.keysDirectory]),
  }
}
