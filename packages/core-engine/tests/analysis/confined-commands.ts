import * as fc from 'fast-check'

/**
 * Commands that the oracle test executes. They cannot leave the working directory: every path is one of the relative
 * names below, none has `..` or is absolute, a symlink can only target such a name, and a variable is set before use.
 */
const FILES = [
  'clean.txt',
  'edited.txt',
  'staged.txt',
  'new.txt',
  '.env',
  "'报告 1.md'",
  'src/a.js',
  'src/new.js',
  'link',
  'fresh.txt',
]
const DIRECTORIES = ['src', 'src/', 'src/deep', 'notes', 'folder-link', 'folder-link/', 'fresh']
const GLOBS = ['*.txt', 'src/*', '*/*.js', '{new,edited}.txt', '[cn]*', '.e*', 'folder-link/*', '*']

const createTemplateArbitrary = (template: string) =>
  fc
    .tuple(
      ...template
        .split(/\b(FILE|FOLDER|ANY)\b/)
        .map((piece) =>
          fc.constantFrom(
            ...({ FILE: FILES, FOLDER: DIRECTORIES, ANY: [...FILES, ...DIRECTORIES, ...GLOBS] }[piece] ?? [piece]),
          ),
        ),
    )
    .map((pieces) => pieces.join(''))

const simpleCommand = fc.oneof(
  ...[
    'rm -f ANY ANY',
    'rm -rf ANY',
    'rmdir FOLDER',
    'unlink FILE',
    'mv ANY FOLDER',
    'mv FILE FILE',
    'mv -n FILE FILE',
    'mv FOLDER FOLDER',
    'cp FILE FILE',
    'cp -r ANY FOLDER',
    'cp -a DIRECTORY/. DIRECTORY',
    'install -m 600 FILE FILE',
    'ln -sf FILE FILE',
    'ln -sfn FOLDER FOLDER',
    'mkdir -p FOLDER',
    'touch FILE',
    'chmod +x ANY',
    'echo text > FILE',
    'echo text >> FILE',
    ': > FILE',
    'sort FILE > FILE',
    'sort -o FILE FILE',
    'echo text | tee FILE FILE',
    'truncate -s 2 ANY',
    'dd if=FILE of=FILE',
    'sed -i s/e/E/ ANY',
    'sed -i.bak 1d FILE',
    'gzip FILE',
    'tar cf fresh.tar ANY --remove-files',
    'find FOLDER -delete',
    'find . -name "*.txt" -delete',
    'find FOLDER -type f -exec rm {} +',
    'find FOLDER -name "*.js" -print0 | xargs -0 rm',
    'echo ANY | xargs rm -r',
    'ls | grep txt | while read f; do rm "$f"; done',
    'for f in ANY; do mv "$f" "${f%.txt}.old"; done',
    'v=FILE; rm "$v"',
    'v=FILE; test -e FILE && v=FILE; echo text > "$v"',
    'git checkout -- ANY',
    'git checkout HEAD FILE',
    'git restore -SW ANY',
    'git reset --hard',
    'git clean -fd',
    'git clean -fdx ANY',
    'git rm -rf ANY',
    'git mv -f FILE FILE',
    'git show HEAD:edited.txt > FILE',
  ].map(createTemplateArbitrary),
)

const quoteShellWord = (text: string) => `'${text.replaceAll("'", "'\\''")}'`

const nestedCommand = fc.oneof(
  { weight: 2, arbitrary: simpleCommand },
  fc
    .tuple(simpleCommand, fc.constantFrom(...DIRECTORIES), fc.nat(7))
    .map(
      ([command, directory, formIndex]) =>
        [
          `(cd ${directory} && { ${command}; })`,
          `cd ${directory}; ${command}`,
          `bash -c ${quoteShellWord(command)}`,
          `eval ${quoteShellWord(command)}`,
          `f() { ${command}; }; f`,
          `if test -d ${directory}; then ${command}; fi`,
          `echo "$(${command})"`,
          `echo ${quoteShellWord(command)} > run.sh; bash run.sh`,
        ][formIndex],
    ),
)

export const confinedCommand = fc
  .array(fc.tuple(fc.constantFrom('; ', ' && ', ' || ', '\n'), nestedCommand), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.flat().slice(1).join(''))
