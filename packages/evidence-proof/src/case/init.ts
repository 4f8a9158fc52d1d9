import { generateKeyPairSync, type KeyObject, randomUUID } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import {
  formatList,
  getGlobError,
  isWithin,
  resolvePath,
  resolveRealPath,
  sha256,
  toRelativePath,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import { Case } from './case.ts'
import { encodeKey, signEnvelope } from './envelope.ts'
import { writeKeys } from './keys.ts'
import { getHeadCommit, listChangedPaths, listTreeEntries } from './repository.ts'
import { createSubject, toStatement, type WorkOrder } from './statements.ts'
import { isContained, WritableScope } from './writable-scope.ts'

const TEST_GLOBS = ['**/{test,tests,__tests__,spec,testdata,__snapshots__}', '**/*{.,_}{test,spec}.*', '**/test_*.py']
/** These files control which tests run and how, so they are frozen with the tests. */
const RUNNER_CONFIG_GLOBS = [
  '**/{package.json,.npmrc,.mocharc*,vitest.*,vite.config.*,jest.config.*}',
  '**/{conftest.py,sitecustomize.py,pytest.ini,tox.ini,setup.cfg,pyproject.toml,Cargo.toml,.cargo,Makefile}',
]
const DEPENDENCY_DIRECTORIES = ['node_modules', '.venv']

export interface CaseRequest {
  directory: string
  /** The key directory. Default: `~/.belay-keys/<case id>`. */
  keys?: string | undefined
  /** The client's public key. Without it, the case gets an acceptor key of its own. */
  acceptorKey?: KeyObject | undefined
  goal: string
  writable: readonly string[]
  frozen?: readonly string[] | undefined
  mounts?: readonly string[] | undefined
  tests: Omit<WorkOrder['tests'], 'mounts'>
  limits: WorkOrder['limits']
  deadline: number
}

export interface InitializedCase {
  caseDirectory: string
  keysDirectory: string
  order: WorkOrder
  frozenFiles: string[]
}

export function getDefaultKeysDirectory(home: string, caseId = ''): string {
  return join(home, '.belay-keys', caseId)
}

/** Creates a case and its keys. Validates `request` before it calls `promptPassphrase`. */
export async function initCase(
  request: CaseRequest,
  directories: SessionDirectories,
  promptPassphrase: () => Promise<string>,
): Promise<InitializedCase> {
  const { workspace } = directories
  const id = randomUUID()
  const directory = resolveRealPath(request.directory)
  const keysDirectory = resolveRealPath(request.keys ?? getDefaultKeysDirectory(directories.home, id))
  validateOutputDirectory(directory, 'case', { workspace })
  validateOutputDirectory(keysDirectory, 'keys', { workspace, case: directory, "host's home": directories.dshHome })
  if (isWithin(directory, keysDirectory))
    throw new UsageError(`the case cannot lie inside the key directory, ${keysDirectory}`)

  const base = await getHeadCommit(workspace)
  const dirty = await listChangedPaths(workspace, base)
  if (dirty.length > 0)
    throw new UsageError(`a case starts from a clean checkout. Commit or stash ${formatList(dirty)}.`)
  const tracked = (await listTreeEntries(workspace, base)).map(({ path }) => path)
  const toWorkspaceGlob = (glob: string) => normalizeGlob(glob, workspace)
  const [program = ''] = request.tests.command
  const scripts = request.tests.command
    .map((argument) => argument.replace(/^\.\//, ''))
    .filter((argument) => tracked.includes(argument))

  const generatePrivateKey = () => generateKeyPairSync('ed25519').privateKey
  const acceptorKey = request.acceptorKey ?? generatePrivateKey()
  const userKeys = {
    manager: generatePrivateKey(),
    verifier: generatePrivateKey(),
    ...(!request.acceptorKey && { acceptor: acceptorKey }),
  }
  const testGlobs = request.frozen?.map(toWorkspaceGlob) ?? TEST_GLOBS
  const recorderKey = generatePrivateKey()
  const order: WorkOrder = {
    id,
    at: Date.now(),
    goal: request.goal,
    base,
    writable: request.writable.map(toWorkspaceGlob),
    frozen: [...testGlobs, ...scripts, ...RUNNER_CONFIG_GLOBS],
    newTests: testGlobs,
    limits: request.limits,
    deadline: request.deadline,
    tests: {
      ...request.tests,
      mounts: request.mounts?.map(toWorkspaceGlob) ?? findDependencyDirectories(workspace, tracked),
    },
    keys: {
      manager: encodeKey(userKeys.manager),
      recorder: encodeKey(recorderKey),
      verifier: encodeKey(userKeys.verifier),
      acceptor: encodeKey(acceptorKey),
    },
  }
  if (/\s/.test(program) && !existsSync(resolvePath(workspace, program))) {
    throw new UsageError(`give the test command as separate words, without quotes: -- ${program}`)
  }
  const frozenFiles = tracked
    .filter(new WritableScope(order, tracked).isFrozen)
    .filter((path) => statSync(join(workspace, path), { throwIfNoEntry: false })?.isFile())
  const subjects = [
    ...frozenFiles.map((path) => createSubject(path, sha256(readFileSync(join(workspace, path))))),
    { name: 'base', digest: { gitCommit: base } },
  ]
  const line = signEnvelope(toStatement('work-order', subjects, order), userKeys.manager)
  writeKeys(keysDirectory, userKeys, { passphrase: await promptPassphrase(), order: sha256(line) })
  Case.create(directory, { order: line, paths: { workspace, keys: keysDirectory }, recorderKey })
  return { caseDirectory: directory, keysDirectory, order, frozenFiles }
}

function validateOutputDirectory(directory: string, label: string, forbidden: Record<string, string>): void {
  for (const [name, forbiddenDirectory] of Object.entries(forbidden)) {
    if (isWithin(directory, forbiddenDirectory))
      throw new UsageError(
        `the ${label} must be kept outside the ${name}, but ${directory} is inside ${forbiddenDirectory}`,
      )
  }
  if (existsSync(directory) && readdirSync(directory).length > 0)
    throw new UsageError(`${directory} is not empty. Name a new directory for the ${label}.`)
}

/** Converts a user-supplied `glob`, with either path separator, to one relative to `workspace`. */
function normalizeGlob(glob: string, workspace: string): string {
  const error = getGlobError(glob)
  if (error) throw new UsageError(`"${glob}" is not a valid glob: ${error}`)
  const relative = toRelativePath(workspace, resolvePath(workspace, glob.trim().replaceAll('\\', '/')))
  if (relative === '.') return '**'
  if (!isContained(relative)) throw new UsageError(`"${glob}" is not inside the workspace`)
  return relative
}

/** Finds the untracked dependency directories that the verifier mounts: at the root and beside each package.json. */
function findDependencyDirectories(workspace: string, tracked: readonly string[]): string[] {
  const nested = tracked
    .filter((path) => path.endsWith('/package.json'))
    .map((path) => path.replace(/package\.json$/, 'node_modules'))
  return [...DEPENDENCY_DIRECTORIES, ...nested].filter(
    (directory) => existsSync(join(workspace, directory)) && !tracked.some((path) => isWithin(path, directory)),
  )
}
