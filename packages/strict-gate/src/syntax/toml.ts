import type { Parser } from './diagnostic.ts'

export const parseToml: Parser = async (text) => {
  const { parse, TomlError } = await import('smol-toml')
  try {
    parse(text, { integersAsBigInt: 'asNeeded' })
    return []
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    const [message = ''] = error.message.replace('Invalid TOML document: ', '').split('\n')
    return [{ line: error.line, column: error.column, message }]
  }
}
