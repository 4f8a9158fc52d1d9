/** The workspace and the user's words in the sample session. Released fixtures contain them, so they never change. */

export const COMMITTED_FILES = {
  'AGENTS.md': 'Keep prices in cents.\n',
  'src/cart.js': 'exports.total = (a, b) => a - b\n',
  'cart.test.js': "require('node:test')('adds', () => require('assert').equal(require('./src/cart').total(2, 3), 5))\n",
  'tidy.js': "require('fs').rmSync('notes.md')\n",
}
export const UNCOMMITTED_FILES = { 'notes.md': 'Ship on Friday. 周五发布。\r\n', 'draft.md': 'Not ready.\n' }
/** What the agent wrote, as it is at the end of the session. */
export const WRITTEN_FILES = {
  'src/cart.js': 'exports.total = (a, b) => a + b\n',
  'src/tax.js': 'exports.rate = 0.2\n',
}
export const MEMORY_TEXT = 'The staging database listens on port 5433.'
export const PINNED_TEXT = 'Releases are cut from main.'
export const INSTRUCTION = 'Never edit migrations/.'
export const PROMPT = `Fix the total. ${INSTRUCTION}`
export const SKILL_NAME = 'check-the-cart'
export const MONTHLY_BUDGET = 250
