import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { defineMessages, formatMessage, limitList, localizeMessage, toReason } from '../../src/messages/catalog.ts'
import { createLocalizedError, localizeError } from '../../src/messages/errors.ts'
import {
  localizeRuleTitle,
  localizeStoredReasons,
  localizeStoredSummary,
  toStoredReason,
  toSummary,
} from '../../src/messages/reasons.ts'
import { recognizeMessage } from '../../src/messages/recognize.ts'
import { toRedactedJson } from '../../src/util/redact.ts'

const createMessage = defineMessages({
  sample: { en: 'Sample', zh: '示例' },
  'sample.delete': { en: 'Deletes {names} in {count:step}.', zh: '分 {count} 步删除 {names}。' },
  'sample.assign': { en: 'Sets {name}={value} now.', zh: '立即设置 {name}={value}。' },
  'sample.workspace': { en: 'the workspace', zh: '工作区' },
})

/** Returns the `data` that the audit log would return for a finding with `message`. */
function storeFinding(message) {
  const finding = { rule: 'sample', ...toReason(message) }
  return JSON.parse(toRedactedJson({ reason: `[belay:sample] ${finding.reason}`, findings: [toStoredReason(finding)] }))
}

describe('formatMessage', () => {
  it('renders lists, counts and nested messages in each language', () => {
    const names = limitList(['a', createMessage('sample.workspace'), 'c', 'd'], 2)
    expect(localizeMessage(createMessage('sample.delete', { names, count: 1200 }))).toEqual({
      en: 'Deletes a, the workspace and 2 more in 1,200 steps.',
      zh: '分 1,200 步删除 a、工作区、其他 2 项。',
    })
  })

  it('does not expand placeholders or replacement patterns in a parameter', () => {
    expect(formatMessage(createMessage('sample.delete', { names: '{count} $& $1', count: 1 }))).toBe(
      'Deletes {count} $& $1 in 1 step.',
    )
  })
})

describe('localizeStoredReasons', () => {
  it('renders a stored message in both languages', () => {
    expect(localizeStoredReasons(storeFinding(createMessage('sample.delete', { names: 'a\u001b', count: 2 })))).toEqual(
      [
        {
          rule: 'sample',
          title: { en: 'Sample', zh: '示例' },
          text: { en: 'Deletes a\\u001b in 2 steps.', zh: '分 2 步删除 a\\u001b。' },
        },
      ],
    )
  })

  it.each([
    ['a record of 0.1.0', undefined],
    ['an unknown key', [{ rule: 'sample', message: { key: 'uninstalled.reason' } }]],
    ['a missing parameter', [{ rule: 'sample', message: { key: 'sample.delete', params: { count: 1 } } }]],
  ])('falls back to the title and the English reason for %s', (_title, findings) => {
    const reasons = localizeStoredReasons({ reason: '[belay:sample] One\nline.\n[belay:other] Two.', findings })
    expect(reasons.map(({ title, text }) => [title, text])).toEqual([
      [localizeRuleTitle('sample'), { en: 'One\nline.', zh: '示例：One\nline.' }],
      ['other', { en: 'Two.', zh: 'Two.' }],
    ])
  })

  it.each([
    ['within one parameter', { name: 'URL', value: 'postgres://app:Xk29fjq0Lm@db/app' }],
    ['that only the whole sentence identifies', { name: 'DB_PASSWORD', value: 'Xk29fjq0Lm' }],
  ])('stores no secret %s', (_title, params) => {
    const data = storeFinding(createMessage('sample.assign', params))
    expect(JSON.stringify(data)).not.toContain('Xk29fjq0Lm')
    expect(localizeStoredReasons(data)[0].text.zh).toContain('[redacted]')
  })

  it('stores a bounded reason instead of an oversized parameter', () => {
    const data = storeFinding(createMessage('sample.delete', { names: 'a '.repeat(50_000), count: 1 }))
    expect(JSON.stringify(data.findings).length).toBeLessThan(4100)
  })
})

it('localizeError returns both languages of a localized error, and the message of any other', () => {
  const error = createLocalizedError(createMessage('sample.workspace'), RangeError)
  expect(error).toBeInstanceOf(RangeError)
  expect(error.message).toBe('the workspace')
  expect(localizeError(error)).toEqual({ en: 'the workspace', zh: '工作区' })
  expect(localizeError(new Error('plain'))).toBe('plain')
})

it('localizeStoredSummary renders the message of toSummary, and falls back to the summary', () => {
  const data = toSummary(createMessage('sample.workspace'))
  expect(localizeStoredSummary(data)).toEqual({ en: 'the workspace', zh: '工作区' })
  expect(localizeStoredSummary({ ...data, message: { key: 'uninstalled.summary' } })).toBe('the workspace')
})

it('recognizeMessage returns a message only if it renders as the same English', async () => {
  expect(formatMessage(recognizeMessage('Deletes a and b in 1,200 steps.', 'sample.'), 'zh')).toBe(
    '分 1,200 步删除 a and b。',
  )
  const fragment = fc.constantFrom('Deletes ', 'Sets ', ' in ', '1', ' step', 's', '.', '=', ' now.', '{name}', 'x')
  await fc.assert(
    fc.property(fc.array(fragment, { maxLength: 7 }), (fragments) => {
      const text = fragments.join('')
      expect(formatMessage(recognizeMessage(text, 'sample.'))).toBe(text)
    }),
    { seed: 1, numRuns: 2000 },
  )
})
