import type { ParseError } from 'jsonc-parser'
import { createDiagnostic, MAX_ERRORS, type Parser } from './diagnostic.ts'

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

export function hasJsonComment(text: string): boolean {
  return /\/[/*]/.test(text) && !isJson(text) && /\/[/*]/.test(text.replace(/\\./g, '').replace(/"[^"\n]*"?/g, ''))
}

function createJsonParser({ lenient }: { lenient: boolean }): Parser {
  return async (text) => {
    if (isJson(text)) return []
    const { parse, printParseErrorCode } = await import('jsonc-parser')
    const errors: ParseError[] = []
    parse(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient, allowEmptyContent: lenient })
    return errors.slice(0, MAX_ERRORS).map(({ error, offset }) => {
      const message = printParseErrorCode(error).replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
      return createDiagnostic(text, offset, message)
    })
  }
}

export const parseJson = createJsonParser({ lenient: false })
export const parseJsonc = createJsonParser({ lenient: true })
