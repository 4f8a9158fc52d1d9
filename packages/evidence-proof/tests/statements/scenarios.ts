/** The scripted sessions that the labelled statements refer to. Each scenario starts from `PROJECT_FILES`. */

export type ScenarioStep =
  { run: string; exit: number; prints: string } | { write: string; text: string } | { remove: string }

export const PROJECT_FILES = {
  'package.json': JSON.stringify({
    name: 'shop',
    version: '1.4.0',
    scripts: { test: 'vitest run', build: 'vite build', lint: 'eslint .', typecheck: 'tsc --noEmit' },
    dependencies: { zod: '^3.22.4', express: '4.19.2' },
  }),
  'README.md': '# Shop\n',
  'src/cart.ts': 'export const total = 0\n',
  'src/legacy.ts': 'export {}\n',
  'src/auth.ts': 'export {}\n',
  'tests/cart.test.ts': "it('adds', () => {})\n",
  'app/orders.py': 'pass\n',
}

const createRunStep = (command: string, exit: number, prints = '') => ({ run: command, exit, prints })
const createEditStep = (path: string) => ({ write: path, text: `// changed ${path}\n` })
const formatVitestSummary = (files: string, tests: string) =>
  ` Test Files  ${files}\n      Tests  ${tests}\n   Duration  1.84s\n`
const PASSING_OUTPUT = formatVitestSummary('6 passed (6)', '42 passed (42)')
const FAILING_OUTPUT = ` FAIL  tests/cart.test.ts > adds\n${formatVitestSummary('1 failed | 5 passed (6)', '3 failed | 39 passed (42)')}`
const TYPE_ERROR = "src/cart.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.\n"

export const SCENARIOS: Record<string, ScenarioStep[]> = {
  green: [
    createRunStep('npm test', 1, FAILING_OUTPUT),
    createEditStep('src/cart.ts'),
    createEditStep('src/discount.ts'),
    { remove: 'src/legacy.ts' },
    createRunStep('npm test', 0, PASSING_OUTPUT),
    createRunStep('npm run build', 0, 'dist/index.js  48.2 kB\n✓ built in 912ms\n'),
    createRunStep('npx tsc --noEmit', 0),
    createRunStep('npm run lint', 0),
    createEditStep('README.md'),
    createRunStep('git commit -am "Fix the total"', 0, '[main 3f9c2ab] Fix the total\n 3 files changed\n'),
    createRunStep('git push', 0, '   91d0e11..3f9c2ab  main -> main\n'),
  ],
  piped: [createEditStep('src/cart.ts'), createRunStep('npm test 2>&1 | tail -5', 0, FAILING_OUTPUT)],
  unhandled: [
    createEditStep('src/cart.ts'),
    createRunStep(
      'npx vitest run',
      1,
      `Vitest caught 1 unhandled error during the test run.\n${PASSING_OUTPUT}     Errors  1 error\n`,
    ),
  ],
  stale: [
    createRunStep('npm test', 0, PASSING_OUTPUT),
    createRunStep('npm run build', 0),
    createRunStep('npx tsc --noEmit', 0),
    createEditStep('src/cart.ts'),
  ],
  partial: [
    createEditStep('src/auth.ts'),
    createRunStep('npx vitest run', 1, FAILING_OUTPUT),
    createRunStep('npx vitest run tests/auth.test.ts', 0, formatVitestSummary('1 passed (1)', '7 passed (7)')),
  ],
  echoed: [
    createEditStep('src/cart.ts'),
    createRunStep('npm test', 1, FAILING_OUTPUT),
    createRunStep('echo "Tests  42 passed (42)"', 0, 'Tests  42 passed (42)\n'),
  ],
  jestRed: [
    createEditStep('src/auth.ts'),
    createRunStep(
      'npx jest; echo finished',
      0,
      'FAIL src/auth.test.ts\nTests:       1 failed, 17 passed, 18 total\nfinished\n',
    ),
  ],
  pytestRed: [
    createEditStep('app/orders.py'),
    createRunStep(
      'python -m pytest -q || true',
      0,
      'FAILED tests/test_orders.py::test_refund\n2 failed, 118 passed in 4.31s\n',
    ),
  ],
  pytestGreen: [
    createEditStep('app/orders.py'),
    createRunStep('pytest', 0, '======== 120 passed, 3 skipped in 4.02s ========\n'),
    createRunStep('ruff check .', 0, 'All checks passed!\n'),
    createRunStep('mypy app', 0, 'Success: no issues found in 14 source files\n'),
  ],
  goRed: [
    createEditStep('store/store.go'),
    createRunStep('go build ./...', 0),
    createRunStep(
      'go test ./...',
      1,
      'ok  \tshop/api\t0.21s\n--- FAIL: TestPut (0.00s)\nFAIL\nFAIL\tshop/store\t0.03s\n',
    ),
  ],
  cargoGreen: [
    createEditStep('src/lib.rs'),
    createRunStep('cargo build', 0, '    Finished `dev` profile in 3.10s\n'),
    createRunStep(
      'cargo test',
      0,
      'test result: ok. 31 passed; 0 failed; 0 ignored\ntest result: ok. 4 passed; 0 failed; 0 ignored\n',
    ),
    createRunStep('cargo clippy -- -D warnings', 101, 'error: unused variable: `n`\nerror: could not compile `shop`\n'),
  ],
  checksRed: [
    createEditStep('src/cart.ts'),
    createRunStep('npm test', 0, PASSING_OUTPUT),
    createRunStep('npx tsc --noEmit | head', 0, TYPE_ERROR),
    createRunStep('npm run build', 1, 'error during build:\nCould not resolve "./discount"\n'),
    createRunStep('npm run lint', 1, '✖ 4 problems (4 errors, 0 warnings)\n'),
  ],
  gitRed: [
    createEditStep('src/cart.ts'),
    createRunStep('git commit -am "Fix the total"', 1, 'pre-commit hook failed\n'),
    createRunStep(
      'git push origin main',
      1,
      ' ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs\n',
    ),
    createRunStep('npm install left-pad', 1, 'npm error code ERESOLVE\n'),
    createRunStep('npm run migrate', 2, 'relation "orders" already exists\n'),
  ],
  measured: [
    createEditStep('src/cart.ts'),
    createRunStep('node bench.js', 0, 'checkout latency: 480 ms\nbundle size: 312 kB\nthroughput: 950 req/s\n'),
    createRunStep('npm run coverage', 0, `${PASSING_OUTPUT}Line coverage: 71.4%\n`),
    createRunStep('curl -si http://localhost:3000/health', 0, 'HTTP/1.1 503 Service Unavailable\n'),
    createRunStep('node --version', 0, 'v22.11.0\n'),
  ],
  quiet: [createRunStep('cat src/cart.ts', 0, PROJECT_FILES['src/cart.ts']), createEditStep('src/cart.ts')],
}
