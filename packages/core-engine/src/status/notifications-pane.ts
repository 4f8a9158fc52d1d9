import { type NotificationTarget, targetSchema } from '../config/notify-schema.ts'
import * as z from '../config/zod.ts'
import { createLocalizedError } from '../messages/errors.ts'
import type { Translations } from '../model/message.ts'
import { NOTIFICATION_EVENTS, type NotificationEvent } from '../model/notification.ts'
import type { Pane, PaneAction, PaneItem, PaneRequest, StatusField } from '../model/status.ts'
import { type DeliveryFailure, DeliveryLog, getUrlOrigin } from '../notifications/delivery-log.ts'
import { NotificationTargetStore, type StoredTarget } from '../notifications/target-store.ts'
import { sendTestMessage } from '../notifications/test-message.ts'
import type { Storage } from '../storage/storage.ts'
import { sha256 } from '../util/text.ts'
import { parseForm, type ValidatedField } from './form.ts'

const MAX_TARGETS = 50
const MAX_NAME_LENGTH = 100
const VIA = 'the panel'

const FORMAT_LABELS: Record<NotificationTarget['format'], Translations> = {
  json: { en: 'JSON webhook', zh: 'JSON Webhook' },
  slack: { en: 'Slack', zh: 'Slack' },
  discord: { en: 'Discord', zh: 'Discord' },
  feishu: { en: 'Feishu', zh: '飞书' },
  dingtalk: { en: 'DingTalk', zh: '钉钉' },
  wecom: { en: 'WeCom', zh: '企业微信' },
  ntfy: { en: 'ntfy', zh: 'ntfy' },
}

const EVENT_LABELS: Record<NotificationEvent, Translations> = {
  question: { en: 'Question waiting', zh: '有问题待回答' },
  refused: { en: 'Call refused', zh: '调用被拒绝' },
  'work-lost': { en: 'Work lost', zh: '工作丢失' },
  stopped: { en: 'Run stopped', zh: '运行被停止' },
  budget: { en: 'Budget warning', zh: '预算告警' },
  'turn-end': { en: 'Turn ended', zh: '一轮结束' },
}

const FIELDS: readonly ValidatedField[] = [
  {
    name: 'name',
    type: 'text',
    label: { en: 'Name', zh: '名称' },
    placeholder: { en: 'optional', zh: '可选' },
    requirement: { en: `must have at most ${MAX_NAME_LENGTH} characters`, zh: `最多 ${MAX_NAME_LENGTH} 个字符` },
  },
  {
    name: 'format',
    type: 'choice',
    label: { en: 'Service', zh: '服务' },
    choices: Object.entries(FORMAT_LABELS).map(([value, label]) => ({ value, label })),
    required: true,
  },
  {
    name: 'url',
    type: 'secret',
    label: { en: 'Webhook URL', zh: 'Webhook 地址' },
    help: { en: 'Once it is saved, only its host is shown.', zh: '保存后只显示其主机名。' },
    requirement: { en: 'must be an http or https URL', zh: '必须是 http 或 https 地址' },
    required: true,
  },
  {
    name: 'secret',
    type: 'secret',
    label: { en: 'Signing secret or token', zh: '签名密钥或令牌' },
    placeholder: { en: 'optional', zh: '可选' },
    requirement: {
      en: 'only a JSON webhook, Feishu, DingTalk and ntfy use one',
      zh: '只有 JSON Webhook、飞书、钉钉和 ntfy 使用它',
    },
  },
  {
    name: 'events',
    type: 'choices',
    label: { en: 'Events', zh: '事件' },
    choices: NOTIFICATION_EVENTS.map((value) => ({ value, label: EVENT_LABELS[value] })),
  },
]
const INITIAL_VALUES = { events: NOTIFICATION_EVENTS.join() }
const nameSchema = z.object({ name: z.string().max(MAX_NAME_LENGTH).optional() })

interface TargetEntry {
  itemId: string
  target: NotificationTarget
  /** Absent for a target of the config. */
  stored?: StoredTarget
}

/** Creates the pane that lists, adds, tests and removes notification targets. It never returns a URL's path or a secret. */
export function createNotificationsPane(storage: Storage, configuredTargets: readonly NotificationTarget[]): Pane {
  const store = new NotificationTargetStore(storage)
  const listEntries = (): TargetEntry[] => [
    ...configuredTargets.map((target, index) => ({ itemId: `config-${index}`, target })),
    ...store.listTargets().map((stored) => ({ itemId: String(stored.id), target: stored.target, stored })),
  ]
  const requireEntry = ({ itemId }: PaneRequest) => {
    const entry = listEntries().find((candidate) => candidate.itemId === itemId)
    if (!entry) throw createLocalizedError({ en: 'This target has been removed.', zh: '该通知目标已被删除。' })
    return entry
  }
  const actions: PaneAction[] = [
    {
      id: 'add',
      on: 'pane',
      label: { en: 'Add target', zh: '添加通知目标' },
      fields: FIELDS,
      run(request) {
        const target = parseNewTarget(request, listEntries())
        store.addTarget(target, parseForm(nameSchema, FIELDS, request).name, VIA)
        return {
          en: 'Added. It applies at once; Test sends it a message.',
          zh: '已添加，立即生效。可点击“测试”发送一条消息。',
        }
      },
    },
    {
      id: 'test',
      on: 'item',
      label: { en: 'Test', zh: '测试' },
      async run(request) {
        const { target } = requireEntry(request)
        const origin = getUrlOrigin(target.url)
        const error = await sendTestMessage(storage, target)
        if (error === undefined) return { en: `A test message reached ${origin}.`, zh: `测试消息已送达 ${origin}。` }
        throw createLocalizedError({
          en: `The test message to ${origin} failed: ${error}`,
          zh: `发往 ${origin} 的测试消息失败：${error}`,
        })
      },
    },
    {
      id: 'remove',
      on: 'item',
      label: { en: 'Remove', zh: '删除' },
      confirm: { en: 'Stop notifying this target, and delete its URL?', zh: '停止向该目标发送通知，并删除其地址？' },
      run(request) {
        const { stored } = requireEntry(request)
        if (!stored)
          throw createLocalizedError({
            en: 'This target comes from the config, and can only be removed there.',
            zh: '该通知目标来自配置文件，只能在那里删除。',
          })
        store.removeTarget(stored, VIA)
        return { en: 'Removed.', zh: '已删除。' }
      },
    },
  ]
  return {
    id: 'notifications',
    title: { en: 'Notifications', zh: '通知' },
    layout: 'list',
    empty: {
      en: 'Add a chat webhook to learn of questions, lost work and budgets while you are away.',
      zh: '添加聊天工具的 Webhook 后，你不在时也能得知待回答的问题、丢失的工作和预算告警。',
    },
    actions,
    load() {
      const failures = new DeliveryLog(storage).listFailures().filter(({ hasRecovered }) => !hasRecovered)
      const findFailure = ({ target }: TargetEntry) => failures.find(({ urlHash }) => urlHash === sha256(target.url))
      return { values: INITIAL_VALUES, items: listEntries().map((entry) => toPaneItem(entry, findFailure(entry))) }
    },
  }
}

function parseNewTarget({ values }: PaneRequest, entries: readonly TargetEntry[]): NotificationTarget {
  const { url = '', format = '', secret = '' } = values
  const target = parseForm(targetSchema, FIELDS, { values: { url, format, secret } })
  const events = NOTIFICATION_EVENTS.filter((event) => values.events?.split(',').includes(event))
  if (events.length === 0) throw createLocalizedError({ en: 'Select at least one event.', zh: '请至少选择一种事件。' })
  if (entries.some((entry) => entry.target.url === target.url))
    throw createLocalizedError({ en: 'There is already a target with this URL.', zh: '已有使用该地址的通知目标。' })
  if (entries.length >= MAX_TARGETS)
    throw createLocalizedError({
      en: `There are ${MAX_TARGETS} targets, which is the maximum.`,
      zh: `通知目标已达上限 ${MAX_TARGETS} 个。`,
    })
  return events.length === NOTIFICATION_EVENTS.length ? target : { ...target, events }
}

function toPaneItem({ itemId, target, stored }: TargetEntry, failure: DeliveryFailure | undefined): PaneItem {
  const { url, format, secret, events } = target
  const eventLabels = events?.map((event) => EVENT_LABELS[event]) ?? [{ en: 'All events', zh: '所有事件' }]
  const facts: StatusField[] = [
    ...(secret ? [{ label: { en: 'Secret', zh: '密钥' }, value: { en: 'set', zh: '已设置' } }] : []),
    ...(failure
      ? [{ label: { en: 'Last delivery failed', zh: '上次发送失败' }, value: failure.error, tone: 'danger' } as const]
      : []),
  ]
  return {
    id: itemId,
    title: stored?.name ?? FORMAT_LABELS[format],
    subtitle: `${getUrlOrigin(url)}/••••`,
    ...(stored && { at: stored.addedAt }),
    badges: [
      ...(stored?.name ? [{ text: FORMAT_LABELS[format] }] : []),
      ...(stored ? [] : [{ text: { en: 'From the config', zh: '来自配置文件' } }]),
      ...eventLabels.map((text) => ({ text, tone: 'muted' }) as const),
    ],
    facts,
    actions: stored ? ['test', 'remove'] : ['test'],
  }
}
