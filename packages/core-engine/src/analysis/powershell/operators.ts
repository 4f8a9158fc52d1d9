import { createDerivedValue, getExactText, joinItems, NULL_VALUE, type PowerShellValue } from './values.ts'

const NUMBER = /^\d+$/
/** A longer range evaluates to an unknown value. */
const MAX_RANGE_LENGTH = 20

/** Evaluates the operators that build paths and commands. Any other `operator` yields an unknown value. */
export function applyOperator(operator: string, [left = NULL_VALUE, ...others]: PowerShellValue[]): PowerShellValue {
  const right = others.flat()
  switch (others.length > 0 ? operator : '') {
    case '+':
      if (NUMBER.test(getExactText(left) ?? '')) break
      return left.length === 1 ? [joinItems([...left, ...right])] : [...left, ...right]
    case '-join':
      return [joinItems(left.flatMap((item, index) => (index === 0 ? item : [...right, item])))]
    case '-f': {
      const pieces = getExactText(left)?.split(/\{(\d+)\}/)
      if (!pieces) break
      return [joinItems(pieces.flatMap((text, index) => (index % 2 ? (right[Number(text)] ?? []) : { text })))]
    }
    case '..': {
      const [from, to] = [Number(getExactText(left)), Number(getExactText(right))]
      if (!(to >= from && to - from < MAX_RANGE_LENGTH)) break
      return Array.from({ length: to - from + 1 }, (_, step) => ({ text: String(from + step) }))
    }
  }
  return createDerivedValue(`(… ${operator} …)`, left, right)
}
