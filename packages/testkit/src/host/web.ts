import type {} from '@deepseek-ai/dsh-host-webserver'
import type {} from '@deepseek-ai/dsh-workspace'
import type { Playback, Step } from '@dsh-belay/scripted-model'
import type { Browser, Page } from 'playwright-core'
import { registerCleanup } from '../cleanup.ts'
import { requireProgram, type Skippable } from '../programs.ts'
import { type Connection, connectToHost, Host } from './host.ts'
import type { LaunchOptions } from './launch.ts'
import { DEFAULT_PROMPT } from './one-shot.ts'

/** DSH's client can exceed Playwright's default of 30 s while other hosts boot on the same cores. */
const PAGE_TIMEOUT_MS = 90_000
const LOOPBACK_ONLY_FLAG = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'

/** Starts a Chromium that resolves only loopback names. Without Chromium the test is skipped, or fails in CI. */
export async function launchChromium(test: Skippable): Promise<Browser> {
  const executablePath = requireProgram(test, 'chromium', 'chromium-browser', 'google-chrome')
  const { chromium } = await import('playwright-core')
  const browser = await chromium.launch({ executablePath, args: [LOOPBACK_ONLY_FLAG] })
  registerCleanup(() => browser.close())
  return browser
}

export class WebHost extends Host {
  readonly url: string
  /** The URL that the host prints. Where the host requires sign-in, it carries the token. */
  readonly entryUrl: string

  constructor(connection: Connection, entryUrl: string) {
    super(connection)
    this.url = new URL(entryUrl).origin
    this.entryUrl = entryUrl
  }

  /** Returns the request headers of a signed-in browser: a cookie, or none where the host has no sign-in. */
  async signIn(): Promise<Record<string, string>> {
    const response = await fetch(this.entryUrl, { redirect: 'manual' })
    const cookies = response.headers.getSetCookie().map((header) => header.split(';')[0])
    return cookies.length > 0 ? { cookie: cookies.join('; ') } : {}
  }

  /** Opens DSH web in Chromium, past its first-run dialog. Without Chromium the test is skipped, or fails in CI. */
  async openPage(test: Skippable): Promise<Page> {
    const browser = await launchChromium(test)
    const page = await browser.newPage({ locale: 'en-US' })
    page.setDefaultTimeout(PAGE_TIMEOUT_MS)
    await page.goto(this.entryUrl)
    if (!this.#hasSeenWelcome()) {
      await page.getByRole('button', { name: 'Continue' }).click()
      await page.getByRole('dialog').waitFor({ state: 'detached' })
    }
    return page
  }

  /** Sends a prompt or a slash command from the page. It returns at once: wait for what the page should show. */
  async send(page: Page, steps: Step[], prompt = DEFAULT_PROMPT): Promise<Playback> {
    const playback = this.model.play(steps)
    await page.locator('textarea:not([readonly]), [data-composer-input][contenteditable=true]').fill(prompt)
    await page.getByRole('button', { name: 'Send message' }).click()
    return playback
  }

  #hasSeenWelcome(): boolean {
    // DSH 0.1 stores the acknowledgement in the first file, and DSH 0.4 in the second.
    const paths = ['.dsh/settings.yaml', '.dsh/profiles/web/cordis.patch.yml']
    return paths.some((path) => this.home.exists(path) && this.home.read(path).includes('welcomeNoticeVersion'))
  }
}

/** Starts `dsh web` on a free loopback port, with the workspace already added. */
export async function startWeb(options: LaunchOptions = {}): Promise<WebHost> {
  const connection = await connectToHost({ profile: 'web', args: ['--port', '0', '--no-open'] }, options)
  const entryUrl = await new Host(connection).evaluate(async (ctx, workspace) => {
    await ctx.workspaceRegistry.create(workspace)
    const baseUrl = `http://127.0.0.1:${ctx.webServer.port}/`
    const entries: { url: string }[] = []
    Reflect.apply(ctx.emit, ctx, ['webserver/entry-url', baseUrl, entries])
    return entries[0]?.url ?? baseUrl
  }, connection.workspace)
  return new WebHost(connection, entryUrl)
}
