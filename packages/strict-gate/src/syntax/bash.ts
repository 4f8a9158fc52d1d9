import type { SyntaxNode } from 'unbash'
import { createDiagnostic, MAX_ERRORS, type Parser } from './diagnostic.ts'

export const parseBash: Parser = async (text) => {
  const { parse, forEachChild } = await import('unbash')
  const errors = new Map<number, string>()
  // A substitution is parsed lazily on the first visit, and its errors are not propagated to the parent node.
  const visitNode = (node: SyntaxNode) => {
    if (node.type === 'Script') for (const { pos, message } of node.errors ?? []) errors.set(pos, message)
    forEachChild(node, visitNode)
  }
  visitNode(parse(text))
  return [...errors].slice(0, MAX_ERRORS).map(([offset, message]) => createDiagnostic(text, offset, message))
}
