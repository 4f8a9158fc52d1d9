import { bash, edit, type Reply, read, type ScratchRepo, scratchRepo, tool, write } from '@dsh-belay/testkit'

const FILES_PER_DIRECTORY = 20
const ROUNDS = 10

const getModulePath = (index: number) => `src/part${Math.floor(index / FILES_PER_DIRECTORY)}/module${index}.js`

function generateModule(index: number): string {
  const generateFunction = (line: number) =>
    `exports.price${index}_${line} = (items) => {\n  return items.length * ${line}\n}\n`
  return `const LIMIT = 1\n${Array.from({ length: 30 }, (_, line) => generateFunction(line)).join('\n')}`
}

/** Creates a repository with `fileCount` modules, a test, a build script and uncommitted changes. */
export function createSampleProject(fileCount: number): ScratchRepo {
  return scratchRepo({
    ...Object.fromEntries(
      Array.from({ length: fileCount }, (_, index) => [getModulePath(index), generateModule(index)]),
    ),
    '.gitignore': 'dist\n.env\n',
    'README.md': '# Shop\n',
    'build.js': "fs = require('fs'); fs.mkdirSync('dist', { recursive: true }); fs.writeFileSync('dist/out.js', '')\n",
    'shop.test.js': `require('node:test')('loads', () => void require('./${getModulePath(0)}'))\n`,
  }).write({ 'README.md': '# Shop\n\nUnsaved.\n', 'notes.md': 'Untracked.\n', '.env': 'PORT=3000\n' })
}

/** Ten rounds of 20 calls: 7 reads, 3 searches, 3 edits, a write and 6 shell commands, two of them opaque. */
export function createSampleCalls(): Reply[] {
  return Array.from({ length: ROUNDS }, (_, round) => {
    const getFilePath = (offset: number) => getModulePath(round * FILES_PER_DIRECTORY + offset)
    return [
      tool('glob', { pattern: `src/part${round}/*.js` }),
      tool('grep', { pattern: `price${round * FILES_PER_DIRECTORY}_1 `, path: 'src' }),
      ...[0, 1, 2, 3].map((offset) => read(getFilePath(offset))),
      bash(`ls src/part${round} | head -5`),
      edit(getFilePath(0), 'LIMIT = 1', 'LIMIT = 2'),
      edit(getFilePath(1), 'LIMIT = 1', 'LIMIT = 2'),
      write(`src/part${round}/added.js`, generateModule(-round).replaceAll('-', '')),
      bash('node --test shop.test.js'),
      tool('grep', { pattern: 'LIMIT = 2', path: 'src' }),
      ...[4, 5, 6].map((offset) => read(getFilePath(offset))),
      edit(getFilePath(4), 'LIMIT = 1', 'LIMIT = 3'),
      bash(`sed -i 's/LIMIT = 1/LIMIT = 4/' ${getFilePath(7)}`),
      bash('node build.js'),
      bash('git status --short'),
      bash(`git diff ${getFilePath(0)}`),
    ]
  }).flat()
}
