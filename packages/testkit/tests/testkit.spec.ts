import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { ensureCacheEntry } from '../src/cache.ts'
import { createCleanupScope, fault, requireProgram, say, scratchDir, scratchRepo, startModel } from '../src/index.ts'

afterEach(() => vi.unstubAllEnvs())

describe('ScriptedModel', () => {
  const postCompletion = (model, content) =>
    fetch(`${model.url}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] }),
    })

  it('sends faults, headers and usage as scripted, then the fallback', async () => {
    const model = await startModel({ fallback: say('Out of steps.') })
    model.play([
      fault(429, { headers: { 'retry-after': '7' }, body: { error: 'slow down' } }),
      { ...say('你好'), usage: { input: 10, output: 2, cached: 6 }, headers: { 'x-left': '3' } },
    ])
    const errorResponse = await postCompletion(model, 'one')
    expect([errorResponse.status, errorResponse.headers.get('retry-after')]).toEqual([429, '7'])
    expect(await errorResponse.json()).toEqual({ error: 'slow down' })

    const successResponse = await postCompletion(model, 'two')
    expect(successResponse.headers.get('x-left')).toBe('3')
    expect(await successResponse.text()).toMatch(/你好.*"prompt_tokens":10,"completion_tokens":2.*"cached_tokens":6/s)
    expect(await (await postCompletion(model, 'three')).text()).toContain('Out of steps.')
    expect(model.requests.map(({ text }) => text)).toEqual(['one', 'two', 'three'])
  })

  it('truncates the stream when `cut` is set', async () => {
    const model = await startModel()
    const playback = model.play([{ ...say('Half'), cut: true }])
    await expect(postCompletion(model, 'go').then((response) => response.text())).rejects.toThrow()
    expect(() => playback.result(0)).toThrow('saw no result')
  })
})

it('createCleanupScope removes only resources created after the call', async () => {
  const older = scratchDir()
  const cleanUp = createCleanupScope()
  const repo = scratchRepo({ 'a b/文.txt': 'x' })
  expect(repo.git('status', '--porcelain')).toBe('')
  await cleanUp()
  expect([existsSync(older.dir), existsSync(repo.dir)]).toEqual([true, false])
})

it('ensureCacheEntry populates once for concurrent callers, and again after a failure', async () => {
  const name = `test-${crypto.randomUUID()}`
  const populateAndFail = async (dir) => {
    writeFileSync(join(dir, 'half'), '')
    throw new Error('interrupted')
  }
  await expect(ensureCacheEntry(name, populateAndFail)).rejects.toThrow('interrupted')

  const populate = vi.fn(async () => {})
  const [dir] = await Promise.all([
    ensureCacheEntry(name, populate),
    ensureCacheEntry(name, populate),
    ensureCacheEntry(name, populate),
  ])
  expect(populate).toHaveBeenCalledOnce()
  expect(existsSync(join(dir, 'half'))).toBe(false)
  rmSync(dir, { recursive: true })
})

it('requireProgram skips for a missing program, and throws in CI', () => {
  const skip = vi.fn()
  vi.stubEnv('CI', '')
  requireProgram({ skip }, 'no-such-program')
  expect(skip).toHaveBeenCalledWith('this test needs no-such-program on PATH')
  vi.stubEnv('CI', 'true')
  expect(() => requireProgram({ skip }, 'no-such-program')).toThrow('needs no-such-program')
  expect(requireProgram({ skip }, 'no-such-program', 'git')).toMatch(/git$/)
})
