import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Each row has a file in the project's root, a pattern that its text must match, and the command. In order of priority. */
const TEST_COMMANDS: readonly (readonly [file: string, pattern: RegExp, command: string])[] = [
  ['Cargo.toml', /^/, 'cargo test'],
  ['go.mod', /^/, 'go test ./...'],
  ['manage.py', /django/i, 'python manage.py test'],
  ['pytest.ini', /^/, 'pytest'],
  ['pyproject.toml', /pytest/, 'pytest'],
  ['setup.cfg', /pytest/, 'pytest'],
  ['tox.ini', /^/, 'tox'],
  ['mvnw', /^/, './mvnw test'],
  ['pom.xml', /^/, 'mvn test'],
  ['gradlew', /^/, './gradlew test'],
  ['Makefile', /^test:/m, 'make test'],
]
const PACKAGE_MANAGERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun run' }
/** `npm init` writes a `test` script that only prints an error. */
const TEST_SCRIPT = /"test"\s*:\s*"(?!echo \\"Error)/

/** Guesses the test command of the project in `workspace`, as a suggestion for `doneWhen`. It runs nothing. */
export function findTestCommand(workspace: string): string | undefined {
  const matchesFile = (file: string, pattern: RegExp) => {
    try {
      return pattern.test(readFileSync(join(workspace, file), 'utf8'))
    } catch {
      return false
    }
  }
  if (!matchesFile('package.json', TEST_SCRIPT))
    return TEST_COMMANDS.find(([file, pattern]) => matchesFile(file, pattern))?.[2]
  return `${Object.entries(PACKAGE_MANAGERS).find(([file]) => matchesFile(file, /^/))?.[1] ?? 'npm'} test`
}
