/** What the forms accept, as their errors state it. */
import { createBilingualText } from '../messages.ts'

export const AMOUNT_REQUIREMENT = createBilingualText('must be an amount such as 5 or 2.50', '必须是金额，如 5 或 2.50')
export const COUNT_REQUIREMENT = createBilingualText('must be a positive whole number', '必须是正整数')
export const NAME_REQUIREMENT = createBilingualText(
  'must be one line of at most 200 characters',
  '必须是一行文字，最多 200 个字符',
)
