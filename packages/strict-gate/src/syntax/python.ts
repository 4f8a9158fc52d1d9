import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import type { Diagnostic as RuffDiagnostic } from '@astral-sh/ruff-wasm-nodejs'
import { MAX_ERRORS, type Parser } from './diagnostic.ts'
import { ParserWorker } from './parser-worker.ts'

/** The lint rules for errors that CPython's compiler reports, such as `return` outside a function. */
const COMPILE_ERROR_RULES = 'F404 F407 F622 F701 F702 F704 F706 F707 PLE0115 PLE0117 PLE0118 PLE1142'.split(' ')
const RUFF_SETTINGS = { 'target-version': 'py315', lint: { select: COMPILE_ERROR_RULES } }
// A ruff instance is unusable after a stack overflow, so the thread exits and the next file starts a new one.
const WORKER_SOURCE = `const { parentPort, workerData: { library, settings } } = require('node:worker_threads')
const ruff = require(library)
const workspace = new ruff.Workspace(settings, ruff.PositionEncoding.Utf16)
parentPort.on('message', ({ text }) => {
  try { parentPort.postMessage(workspace.check(text)) } catch { process.exit() }
})`

/** Runs in a worker thread, because loading ruff would block the event loop for about 300 ms. */
const parserWorker = new ParserWorker<RuffDiagnostic[]>(() => {
  const library = createRequire(import.meta.url).resolve('@astral-sh/ruff-wasm-nodejs')
  const worker = new Worker(WORKER_SOURCE, {
    eval: true,
    execArgv: [],
    workerData: { library, settings: RUFF_SETTINGS },
  })
  // Add a listener before `unref`: adding the first `message` listener later would keep the process alive again.
  worker.on('message', () => {}).unref()
  return { events: worker, send: (request) => worker.postMessage(request), kill: () => void worker.terminate() }
})

export const parsePython: Parser = async (text) =>
  (await parserWorker.sendRequest({ text }))
    .slice(0, MAX_ERRORS)
    .map(({ start_location: { row, column }, message }) => ({ line: row, column, message }))
