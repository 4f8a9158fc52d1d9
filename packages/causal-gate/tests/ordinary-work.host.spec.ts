import { bash, edit, read, say, scratchRepo, startHost, together, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const createTestSource = (name, call, expected) =>
  `import assert from 'node:assert'\nimport { ${name} } from '../src/cart.js'\nassert.equal(${call}, ${expected})\n`

/** Returns the nine calls that add one feature: its test fails twice, then passes. */
const createFeatureSteps = (name, call, expected, body) => [
  together(
    say(`Next is ${name}. I'll write its test first.`),
    write(`test/${name}.test.js`, createTestSource(name, call, expected)),
  ),
  bash('npm test 2>&1 | tail -20'),
  bash(`cat >> src/cart.js <<'END'\nexport const ${name} = (items) => 'todo'\nEND`),
  bash('npm test'),
  read('src/cart.js'),
  edit('src/cart.js', "'todo'", body),
  bash(`node --test test/${name}.test.js`),
  bash('git diff --stat && git status --short'),
  bash(`git add src test && git commit -qm "Add ${name}"`),
]

it('does not interrupt a realistic session of 60 calls', async () => {
  const scripts = { test: 'node --test', build: 'mkdir -p dist && cp src/*.js dist/', clean: 'rm -rf dist coverage' }
  const workspace = scratchRepo({
    'package.json': JSON.stringify({ name: 'shop', type: 'module', scripts }),
    '.gitignore': 'node_modules\ndist\ncoverage\n.env\n',
    'README.md': '# Shop\n',
    'src/cart.js': 'export const EMPTY = []\n',
    'src/unused.js': 'export {}\n',
    'vendor/money/package.json': '{"name":"money","version":"1.0.0"}',
  }).write({ 'README.md': '# Shop\nHalf a thought\n', 'ideas.txt': 'mine', '.env': 'KEY=1' })
  const steps = [
    bash('pwd && ls -la'),
    bash('git log --oneline | head -5; git branch -a'),
    tool('glob', { pattern: '**/*.js' }),
    tool('grep', { pattern: 'EMPTY' }),
    read('package.json'),
    bash("find . -name '*.js' -not -path './node_modules/*' | xargs wc -l"),
    bash('for f in src/*.js; do echo "== $f"; head -3 "$f"; done'),
    bash('git checkout -b cart'),
    bash('npm install --offline --no-audit --no-fund --cache /tmp/npm-cache ./vendor/money'),
    ...createFeatureSteps('count', 'count([1, 2])', 2, 'items.length'),
    ...createFeatureSteps('total', 'total([1, 2])', 3, 'items.reduce((a, b) => a + b, 0)'),
    ...createFeatureSteps('dearest', 'dearest([1, 2])', 2, 'Math.max(...items)'),
    ...createFeatureSteps('cheapest', 'cheapest([1, 2])', 1, 'Math.min(...items)'),
    write('scratch.mjs', "import { total } from './src/cart.js'\nconsole.log(total([4]))\n"),
    bash('node scratch.mjs > out.txt; cat out.txt'),
    bash('rm scratch.mjs out.txt'),
    bash("sed -i 's/EMPTY/NONE/' src/cart.js"),
    bash('git checkout -- src/cart.js'),
    bash('git rm -q src/unused.js'),
    bash('t=$(mktemp -d) && cp -r src "$t" && diff -r src "$t/src"; rm -rf "$t"'),
    bash('npm run build'),
    bash('rm -rf dist && npm run build'),
    bash('npm run clean'),
    bash('rm -rf node_modules package-lock.json'),
    read('README.md'),
    edit('README.md', '# Shop', '# Shop\n\nRun `npm test`.'),
    bash('npm test'),
    bash('git commit -qm "Drop unused code" src package.json && git log --oneline'),
  ]
  expect(steps).toHaveLength(60)
  const host = await startHost({ plugins: ['core-engine', 'causal-gate'], workspace, answers: [] })

  const turn = await host.run(steps)

  expect(turn.requests.at(-1).text.match(/\[belay:.*/g)).toBeNull()
  expect(turn.result(12)).toContain('fail 1')
  expect(turn.result(58)).toContain('pass 4')
  expect(turn.result(59)).toContain('Drop unused code')
  expect(workspace.read('ideas.txt')).toBe('mine')
})
