import { randomBytes } from 'node:crypto'
import {
  type ActionPreview,
  type ActionResult,
  createLocalizedError,
  getErrorMessage,
  type LocalizedText,
  type PaneAction,
  type PaneRequest,
} from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { BREAKER_LABELS } from '../accounts/describe-status.ts'
import { PROVIDER } from '../config.ts'
import { type BilingualText, createBilingualText } from '../messages.ts'
import { type AddedAccount, removeAddedEntry, saveAccount } from '../store/setup.ts'
import { createAccountFields, DEFAULT_POOL, parseAccountChange, parseNewAccount } from './account-form.ts'
import type { StatusDependencies } from './dependencies.ts'

const TEST_TIMEOUT_MS = 30_000
const TEST_MAX_TOKENS = 16

export async function applySetup({ service, routes }: StatusDependencies): Promise<void> {
  service.synchronizer.reloadSetup()
  await routes.ready
}

export async function testAccount(
  { dispatcher, createTestMessage }: StatusDependencies,
  account: Account,
): Promise<LocalizedText> {
  const startedAt = performance.now()
  const signal = AbortSignal.timeout(TEST_TIMEOUT_MS)
  await dispatcher
    .testAccount(account, { messages: [createTestMessage()], maxTokens: TEST_MAX_TOKENS, signal })
    .catch((error) => {
      throw createLocalizedError(describeTestFailure(account, getErrorMessage(error)))
    })
  const elapsedMs = Math.round(performance.now() - startedAt)
  await dispatcher.meter.balances.pollBalances()
  return createBilingualText(
    `${account.label} answered in ${elapsedMs} ms.`,
    `${account.label} 在 ${elapsedMs} 毫秒内作出了回应。`,
  )
}

/** `reason` is the provider's own message. The breaker that recorded it names the kind of failure. */
function describeTestFailure({ label, allBreakers }: Account, reason: string): BilingualText {
  const kind = allBreakers.find(({ state }) => state.failures > 0 && reason.includes(state.reason))?.state.kind
  const { en, zh } = kind ? BREAKER_LABELS[kind] : createBilingualText('request failed', '请求失败')
  return createBilingualText(`${label}: ${en} (${reason})`, `${label}：${zh}（${reason}）`)
}

export function createAccountActions(dependencies: StatusDependencies): PaneAction[] {
  const { service, keys, routes, dispatcher } = dependencies
  const getAccount = ({ itemId }: PaneRequest): Account => {
    const account = service.pools.accounts.find(({ label }) => label === itemId)
    if (!account) throw createLocalizedError({ en: `There is no account "${itemId}".`, zh: `没有账户“${itemId}”。` })
    return account
  }
  const getAddedAccount = (request: PaneRequest): AddedAccount => {
    const added = service.pools.addedSetup.accounts.find(({ name }) => name === getAccount(request).route.name)
    if (!added)
      throw createLocalizedError({
        en: 'This account comes from the config, and can only be changed there.',
        zh: '该账户来自配置文件，只能在那里修改。',
      })
    return added
  }
  const saveAndApply = async ({ key, ...account }: AddedAccount & { key?: string | undefined }) => {
    if (key) await keys.set(account.apiKeyEnv, key)
    saveAccount(service.store, account)
    await applySetup(dependencies)
  }
  /** Clears the cooldowns, limits and balance of an account that was removed or whose key or model changed. */
  const clearAccountState = ({ name, model }: AddedAccount) => {
    service.registry.getAccount(name, model).isInUse = false
    dispatcher.resetRouteState(name)
  }
  /** Returns a warning if `added` is the only account of its pool, and would not be in `nextPool`. */
  const previewPoolChange = ({ pool }: AddedAccount, nextPool?: string): ActionPreview => {
    if (nextPool === pool || service.pools.byName.get(pool)?.accounts.length !== 1) return {}
    const text = createBilingualText(
      `This leaves the pool ${pool} with no account, so sessions that use it must pick another model.`,
      `账户池 ${pool} 将没有账户，使用它的会话需要另选模型。`,
    )
    return { text, tone: 'warning' }
  }
  /** Appends a warning to `text` if `poolName` has lost its last account. */
  const warnOfEmptyPool = (text: BilingualText, poolName: string): ActionResult => {
    if (service.pools.byName.get(poolName)?.accounts.length) return { text }
    const warning = createBilingualText(
      `${text.en} The pool ${poolName} now has no account, so sessions that use it must pick another model.`,
      `${text.zh}账户池 ${poolName} 已没有账户，使用它的会话需要另选模型。`,
    )
    return { text: warning, tone: 'warning' }
  }
  return [
    {
      id: 'add',
      label: createBilingualText('Add account', '添加账户'),
      on: 'pane',
      get fields() {
        return createAccountFields(service, true)
      },
      async run(request) {
        const account = parseNewAccount(service, request)
        if (routes.isNameReserved(account.name))
          throw createLocalizedError({
            en: `The name "${account.name}" is taken by another route.`,
            zh: `名称“${account.name}”已被其他路由占用。`,
          })
        dispatcher.resetRouteState(account.name)
        await saveAndApply({ ...account, apiKeyEnv: `BELAY_${randomBytes(6).toString('hex').toUpperCase()}_API_KEY` })
        const model = `${PROVIDER}/${account.pool}`
        return createBilingualText(
          `Added ${account.name}. To use it, pick the model ${model}.`,
          `已添加 ${account.name}。选择模型 ${model} 即可使用。`,
        )
      },
    },
    {
      id: 'edit',
      label: createBilingualText('Edit', '编辑'),
      on: 'item',
      get fields() {
        return createAccountFields(service, false)
      },
      submitLabel: createBilingualText('Save', '保存'),
      preview: (request) => previewPoolChange(getAddedAccount(request), request.values.pool?.trim() || DEFAULT_POOL),
      async run(request) {
        const [added, edited] = [getAddedAccount(request), parseAccountChange(service, request)]
        if (edited.provider !== added.provider && !edited.key)
          throw createLocalizedError({
            en: 'Another provider needs its own API key.',
            zh: '更换服务商需要填写它的 API 密钥。',
          })
        await saveAndApply({ ...added, ...edited })
        if (edited.key || edited.model !== added.model) clearAccountState(added)
        return warnOfEmptyPool(createBilingualText('Saved.', '已保存。'), added.pool)
      },
    },
    {
      id: 'test',
      label: createBilingualText('Test', '测试'),
      on: 'item',
      run: (request) => testAccount(dependencies, getAccount(request)),
    },
    {
      id: 'reset',
      label: createBilingualText('Reset', '重置'),
      on: 'item',
      run(request) {
        service.resetRoutes([getAccount(request).route])
        return createBilingualText('It takes requests again.', '已恢复接收请求。')
      },
    },
    {
      id: 'remove',
      label: createBilingualText('Remove', '删除'),
      on: 'item',
      confirm: createBilingualText('Remove this account and its stored key?', '删除这个账户及其保存的密钥？'),
      preview: (request) => previewPoolChange(getAddedAccount(request)),
      async run(request) {
        const added = getAddedAccount(request)
        await keys.unset(added.apiKeyEnv)
        removeAddedEntry(service.store, 'accounts', added.name)
        clearAccountState(added)
        await applySetup(dependencies)
        return warnOfEmptyPool(createBilingualText('Removed.', '已删除。'), added.pool)
      },
    },
  ]
}
