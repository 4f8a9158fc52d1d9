/** Infers how a route is billed from its URL, its name and the model. The `billing` setting overrides it. */
import { isLoopback } from '@dsh-belay/core-engine/internal'
import type { Billing } from '../config.ts'

/** Endpoints that serve only subscriptions: the coding plans of Z.ai, Zhipu, Kimi, Alibaba, Volcengine and ChatGPT. */
const FLAT_RATE_URL =
  /^https:\/\/(?:(?:api\.z\.ai|open\.bigmodel\.cn|ark\.[\w-]+\.volces\.com)\/api\/coding|api\.kimi\.com\/coding|coding(?:-intl)?\.dashscope\.aliyuncs\.com|chatgpt\.com\/backend-api\/codex)\//
/** This route of the host uses a WebSocket, so its URL is not observed. */
const FLAT_RATE_ROUTE = 'openai-codex'
/** Model names of the vendors' hosted APIs. A loopback server that accepts one is a proxy, not a local model. */
const HOSTED_MODEL =
  /^(?:[\w-]+\/)?(?:claude-|gemini-|grok-|gpt-(?!oss)|o\d(?:-|$))|^deepseek-(?:chat|reasoner|flash|v(?:[4-9]|\d\d)[\w.-]*)$/i
const DEEPSEEK_ROUTES = ['deepseek-official', 'deepseek-account']

/** Returns `undefined` for a remote seller, whose price depends on who it is. */
export function inferBilling(route: string, model: string, url: string | undefined): Billing | undefined {
  if (url === undefined) return route === FLAT_RATE_ROUTE ? 'flat-rate' : 'list-price'
  if (FLAT_RATE_URL.test(url)) return 'flat-rate'
  if (!isLoopback(url)) return undefined
  return HOSTED_MODEL.test(model) || DEEPSEEK_ROUTES.includes(route) ? 'list-price' : 'local'
}
