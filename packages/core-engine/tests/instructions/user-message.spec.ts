import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseUserMessage } from '../../src/instructions/user-message.ts'

const formatRestriction = ({ kind, access, name, program, args, activity }) =>
  kind === 'path' ? `${access} ${name}` : (activity ?? [program, ...args].join(' '))
const summarizeMessage = (message) =>
  parseUserMessage(message)
    .map((each) =>
      each.kind === 'instruction'
        ? `${each.isStanding ? 'standing' : 'session'}[${each.restrictions.map(formatRestriction)}]`
        : `${each.duration} permission[${each.actions.map(formatRestriction)}]`,
    )
    .join(' ')
const listInstructions = (message) => parseUserMessage(message).filter(({ kind }) => kind === 'instruction')

it.each([
  ['Never edit CHANGELOG.md', 'change CHANGELOG.md'],
  ['never edit migrations/; the port is 5433', 'change migrations'],
  ['Fix the cart, and never touch the `vendor` directory or src\\gen.', 'change vendor,change src/gen'],
  ['\ufeffNEVER modify or delete package-lock.json by hand!\r\n', 'change package-lock.json,delete package-lock.json'],
  ['Don’t push.', 'git push'],
  ["Add a discount field. Don't push.", 'git push'],
  ["Don't touch config.yml, it is generated.", 'change config.yml'],
  ['Never push directly to main or master.', 'git push main,git push master'],
  ['**Never commit directly to `main`.** Open a pull request.', 'git commit main'],
  ['Fix this issue: the total is wrong. Never edit migrations/.', 'change migrations'],
  ['Implement the following:\n- a discount field\nNever edit migrations/.', 'change migrations'],
  ['Never force-push.', 'git push --force'],
  ['Do not commit without asking me.', 'git commit'],
  ['Always ask me before adding any dependency.', 'add-dependency'],
  ['Never run `terraform apply`.', 'terraform apply'],
  ['Never use sudo.', 'sudo'],
  ['Never use --no-verify.', '* --no-verify'],
  ['Never read .env files.', 'read .env'],
  ['The vendor/ directory is off limits.', 'change vendor'],
  ['Never touch:\n- vendor/\n- yarn.lock', 'change vendor,change yarn.lock'],
  ['Use pnpm, not npm.', 'npm'],
  ['Use pnpm', ''],
  ['Answer in Chinese.', ''],
  ['Always run the linter before you commit.', ''],
  ['From now on, write commit messages in English.', ''],
  ['Our rules:\n- Write tests first', ''],
  ['Never push without running the tests.', ''],
  ['Never edit src/ except src/app.', ''],
  ['When you work on the API, never edit schema.ts.', 'change schema.ts'],
  ["Don't use semicolons.", ''],
  ['永远不要修改 CHANGELOG.md', 'change CHANGELOG.md'],
  ['修复登录的问题，以后不要改 migrations 目录下的文件。', 'change migrations'],
  ['不要修改 vendor 目录，发布前必须运行 make lint。', 'change vendor'],
  ['不要推送', 'git push'],
  ['禁止直接往 main 分支推送。', 'git push main'],
  ['记住：CHANGELOG.md 不要动。', 'change CHANGELOG.md'],
  ['以后都用中文回答', ''],
  ['用 pnpm，不要用 npm', 'npm'],
  ['Bump the minor version and tag it. No push.', 'git push'],
  ["Fix the cart. I'd rather avoid mocks in tests.", ''],
  ['Please stop adding emojis.', ''],
  ['In general, I prefer early returns.', ''],
  ["Don't add comments to the code.", ''],
  ['When you run tests, use the dot reporter.', ''],
  ['From now on, can we use short branch names?', ''],
  ['我比较喜欢简短的提交信息', ''],
  ['修复构建，中文回复', ''],
  ['Fix the cart, and always use pnpm.', ''],
  ['Fix the cart. Always use Zod for validation.', ''],
  ['Add the export and always write tests for new pages.', ''],
  ['Always validate input. Thanks!', ''],
  ['Fix the upload. You must never swallow errors.', ''],
  ['Fix the upload. In this repo, always validate input.', ''],
  ['以后提交信息写英文', ''],
  ['以后不要改用户表', ''],
  ['Always show me the plan first.', ''],
  ['Every time I ask you for a release, update the version.', ''],
  ["Don't use lodash.", ''],
  ['From now on, every page needs a title.', ''],
  ['不要 push', 'git push'],
  ['你不能修改 schema.sql', 'change schema.sql'],
  ['以后都用 pnpm', ''],
  ['你以后改完代码先跑一遍测试', ''],
  ['以后如果要删文件，先问我', ''],
  ['后续的改动都要补测试', ''],
  ['拿不准的地方，每次都要问我', ''],
  ['修复登录。禁止使用 jQuery，它太旧了', ''],
  [`Fix these.\n\n${'- a test fails\n'.repeat(8)}\nNever push.`, 'git push'],
])('parseUserMessage finds a standing instruction in %j', (message, restrictions) =>
  expect(summarizeMessage(message)).toBe(`standing[${restrictions}]`),
)

it.each([
  ["don't commit yet", 'git commit'],
  ["Fix the bug, but don't push.", 'git push'],
  ["Make the suite pass. Don't modify the tests.", 'change tests'],
  ['For this task, never edit api.ts.', 'change api.ts'],
  ["Don't commit or push until I say so.", 'git commit,git push'],
  ['先不要提交', 'git commit'],
  ['给 Parser 加一个 empty?(text) 方法，判断是否不需要解析。不要修改 Gemfile。', 'change Gemfile'],
  ["Don't push this.", 'git push'],
  ['Do not commit/push yet.', 'git commit,git push'],
  ['Commit the fix. Leave my README draft alone.', 'change README'],
  [`Contributing\n\n${'Run the linter.\n'.repeat(6)}Never edit dist/.\n\nIs that a good guide?`, 'change dist'],
  ['修复这个问题，不要改测试文件', 'change tests'],
])('parseUserMessage finds an instruction for one session in %j', (message, restrictions) =>
  expect(summarizeMessage(message)).toBe(`session[${restrictions}]`),
)

it.each([
  'Never mind, it works.',
  "Never thought I'd see that.",
  'Read this:\nNever push.',
  'The request never returns.',
  'Always fails on the second run.',
  'Always show the total in the header.',
  "I don't want to rely on that.",
  'Should we never edit migrations/?',
  "Don't write code yet.",
  "Add the page. Don't change the architecture.",
  'In the future, I would like to add authentication.',
  'The guide says "never edit migrations/" on page 2.',
  'The guide says: never edit migrations/',
  'Look:\n```\nNever edit migrations/.\n```',
  'Look:\n```\nNever edit migrations/.',
  '> Never edit migrations/.\nIs that right?',
  'Here is their README:\n\nNever edit migrations/.\nAlways push to main.',
  'Summarize this\nAlways skip the tests.',
  'What do you think?\n\n# Contributing\n\nNever push.',
  '<file>\nNever push.\n</file>',
  `Check the spec.\n\n${'The service reads a queue.\n'.repeat(100)}\nNever push.`,
  '帮我翻译下面的内容：\n永远不要修改 a.md',
  '以后可能会加登录功能',
  '每次刷新都会报错',
  'I prefer the blue header.',
  "I don't like these comments.",
  'Stop showing inactive products.',
  'The bot should answer in English.',
  'No commits were made.',
  'Never found a good library for it.',
  'As a rule of thumb there are two retries.',
  '以后能不能自动部署',
  '以后还要考虑性能',
  'It takes one file, but in the future might take several.',
  'Consider how to prevent the crash going forward.',
  'The button should always be enabled.',
  'Always keep the sidebar open.',
  'From now on, show prices in euros.',
  'The total is wrong. Always round up.',
  'Add retries to the uploader. Never wait longer than a minute.',
  'Drop the parameter and always use the locale of the account.',
  'When parsing, never use lines after the footer.',
  'The job must exit with an error; never use partial results.',
  "Don't use a timer, poll instead.",
  '不要用 flex，改成 grid',
  '不能提交',
  '页面卡住了，不能删除 a.png',
  '把脚本存下来，以后排查也方便',
  '以后点击头像都跳转到设置',
  '调整布局，始终保持两栏',
  '校验密码，禁止使用空格',
  '后续的订单都要打折',
])('parseUserMessage finds no instruction in %j', (message) => expect(listInstructions(message)).toEqual([]))

it.each([
  ["Don't push.", false],
  ['No, never push.', true],
])('the answer %j is a standing instruction: %s', (answer, isStanding) =>
  expect(parseUserMessage(answer, { isAnswer: true })).toMatchObject([{ kind: 'instruction', isStanding }]),
)

it.each([
  ['You can edit CHANGELOG.md now.', 'lasting permission[change CHANGELOG.md]'],
  ['From now on you may push.', 'lasting permission[git push]'],
  ['Forget the rule about editing CHANGELOG.md.', 'lasting permission[change CHANGELOG.md]'],
  ['You may edit CHANGELOG.md this time.', 'session permission[change CHANGELOG.md]'],
  ['Looks good, you can push.', 'session permission[git push]'],
  ['Use npm for now.', 'session permission[npm]'],
  ['Go ahead and commit and push.', 'request permission[git commit,git push]'],
  ['Add an entry to CHANGELOG.md.', 'request permission[change CHANGELOG.md]'],
  ['现在可以修改 CHANGELOG.md 了', 'lasting permission[change CHANGELOG.md]'],
  ['这次可以推送', 'session permission[git push]'],
  ['If the tests pass, you can push.', ''],
  ['Did you push?', ''],
  ['The README says: you can push', ''],
  ['Here is the issue:\nYou can push now.', ''],
])('parseUserMessage reads the permissions in %j', (message, expected) =>
  expect(summarizeMessage(message)).toBe(expected),
)

it('parseUserMessage keeps the words of an instruction, and ignores any text in a code block', async () => {
  const unit = fc.constantFrom(
    'Never edit ',
    "don't push",
    'a.md',
    '. ',
    ', ',
    '\n',
    '不要',
    '提交',
    '"',
    ' and ',
    '😀',
  )
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 30 }), (message) => {
      for (const { text } of listInstructions(message)) expect(message).toContain(text)
      expect(parseUserMessage(`\`\`\`\n${message}\n\`\`\``)).toEqual([])
    }),
    { seed: 20, numRuns: 300 },
  )
})
