import { bash, hasHostFeature, launchChromium, say, scratchRepo, startWeb } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { getButton, getPanel, getRow, openPanel, setUpSharedPage } from './page.ts'

const CHINESE_REASON = 'rm 将销毁没有其他副本的内容：notes.md（未跟踪）。'

let repo
let web
/** Its browser prefers Chinese. Nobody has chosen a language in DSH's settings. */
let page

async function submitLine(line) {
  await page.locator('textarea:not([readonly]), [data-composer-input][contenteditable=true]').fill(line)
  await page.getByRole('button', { name: '发送消息' }).click()
}

async function answerQuestion(option) {
  await page.getByRole('radio', { name: option }).click()
  await getButton(page, '提交').click()
}

const getHostLanguage = () => web.evaluate(({ belay }) => belay.host.getLanguage())

setUpSharedPage(async (test) => {
  const drafts = Object.fromEntries(Array.from({ length: 9 }, (_, index) => [`draft${index}.md`, `${index}\n`]))
  repo = scratchRepo({ 'src/a.js': '' }).write({ 'notes.md': 'unsaved\n', ...drafts })
  web = await startWeb({ plugins: ['core-engine', 'causal-gate', 'evidence-proof', 'panel'], workspace: repo })
  page = await (await launchChromium(test)).newPage({ locale: 'zh-CN' })
  page.setDefaultTimeout(90_000)
  await page.goto(web.entryUrl)
  await getButton(page, '继续').click()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
})

it('the page reports the language of its browser to the host', async () => {
  await expect.poll(getHostLanguage, { timeout: 30_000 }).toBe('zh')
})

it.runIf(hasHostFeature('page-slots'))('/belay replies in Chinese in a session without messages', async () => {
  await submitLine('/belay scope src/**')
  await page.getByText('授权范围：src/**').waitFor()
  await submitLine('/belay status')
  await page.getByText('已核查的声明：0').waitFor()
})

it('the question card is in Chinese, and the model receives the refusal in English', async () => {
  const playback = web.model.play([
    bash('rm notes.md'),
    bash('rm ./notes.md draft*'),
    say('All tests pass.'),
    say('All tests pass. Finished.'),
  ])
  await submitLine('Tidy up.')
  const card = page.locator('[data-question-key]')
  await card.getByText('Belay：是否允许这次 bash 调用？（将丢失未保存的工作）').waitFor()
  const cardText = await card.innerText()
  for (const text of [CHINESE_REASON, '允许一次', '本会话内允许', '拒绝']) expect(cardText).toContain(text)
  expect(cardText).not.toMatch(/\[belay:|`|unsaved-work/)

  await answerQuestion('拒绝')
  await card.getByText('rm ./notes.md').waitFor()
  // The reason names eight files, and the detail lists all ten.
  expect(await card.innerText()).toMatch(/其他 2 项.*draft8\.md（未跟踪）/s)
  expect(repo.exists('notes.md')).toBe(true)
  await answerQuestion('允许一次')
  await page.getByText('Finished.').first().waitFor()
  expect(repo.exists('notes.md')).toBe(false)

  const lastRequest = JSON.stringify(playback.requests.at(-1))
  expect(lastRequest).toContain('[belay:unsaved-work] `rm` would destroy work that exists nowhere else')
  expect(lastRequest).toContain('[belay:unproven-claim] The evidence does not support your answer')
  expect(lastRequest).not.toMatch(/销毁|证据/)
})

it('the report and the stored reason are in Chinese', async () => {
  await openPanel(page, '报告')
  await getPanel(page).getByText('未经证实：“All tests pass.”没有证据支持：没有运行过这类检查。').first().waitFor()
  await openPanel(page, '活动')
  await getRow(page, CHINESE_REASON).first().waitFor()
})

it("a language chosen in DSH's settings takes precedence over the one that a page reported", async () => {
  await page.close()
  await web.evaluate((ctx) => ctx.get('settings').update('locale', { preference: 'en' }))
  await expect.poll(getHostLanguage).toBe('en')
})
