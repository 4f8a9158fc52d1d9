/** The host does not validate the model's arguments. Each error names the argument and the expected value. */
type Arguments = Readonly<Record<string, unknown>>

const MAX_LIST_ITEMS = 16
const MAX_ITEM_LENGTH = 200

export function readTextArgument(args: Arguments, name: string, maxLength = Number.POSITIVE_INFINITY): string {
  const value = args[name]
  if (typeof value !== 'string' || !value.trim()) throw new Error(`${name} must be a string that is not empty.`)
  if (value.length > maxLength) throw new Error(`${name} has ${value.length} characters; shorten it to ${maxLength}.`)
  return value.trim()
}

export function readListArgument(args: Arguments, name: string): string[] {
  const list = args[name] ?? []
  const isValidItem = (item: unknown) => typeof item === 'string' && item.length <= MAX_ITEM_LENGTH
  if (Array.isArray(list) && list.length <= MAX_LIST_ITEMS && list.every(isValidItem)) return list
  throw new Error(`${name} must be a list of up to ${MAX_LIST_ITEMS} strings of up to ${MAX_ITEM_LENGTH} characters.`)
}
