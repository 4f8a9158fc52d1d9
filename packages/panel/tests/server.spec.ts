import { StatusRegistry, Storage } from '@dsh-belay/core-engine/internal'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { ChangeFeed } from '../src/server/change-feed.ts'
import { Pairing } from '../src/server/pairing.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

describe('ChangeFeed', () => {
  function createFeed() {
    const [registry, batches, external] = [new StatusRegistry(), [], { version: 'a' }]
    const feed = new ChangeFeed(registry, () => external.version)
    return { registry, batches, external, stop: feed.listen({ changed: (ids) => batches.push(ids), closed() {} }) }
  }

  it('emits a single change promptly, and a burst in a few batches that include the last change', () => {
    const { registry, batches } = createFeed()
    registry.changed('first')
    vi.advanceTimersByTime(5)
    expect(batches).toEqual([['first']])
    for (let ms = 0; ms < 1000; ms++) {
      registry.changed('busy')
      vi.advanceTimersByTime(1)
    }
    registry.changed('last')
    vi.advanceTimersByTime(50)
    expect(batches.length).toBeLessThan(24)
    expect(batches.at(-1)).toContain('last')
  })

  it('emits on an external write and once a minute, and clears its timers after the last listener leaves', () => {
    const { registry, batches, external, stop } = createFeed()
    vi.advanceTimersByTime(20_000)
    external.version = 'b'
    vi.advanceTimersByTime(20_000)
    expect(batches).toEqual([['*']])
    vi.advanceTimersByTime(30_000)
    expect(batches).toHaveLength(2)
    stop()
    registry.changed('unseen')
    expect(vi.getTimerCount()).toBe(0)
  })
})

describe('pairing', () => {
  function createPairing() {
    const [storage, codes] = [new Storage(scratchDir().dir), []]
    registerCleanup(() => storage.close())
    const pairing = new Pairing(storage, (line) => codes.push(line.split(' ').at(-1)))
    pairing.issueCode()
    return { storage, codes, pairing }
  }
  const toFullWidth = (code) => code.replace(/./g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0))

  it.each([(code) => ` ${code.toLowerCase()}\r\n`, (code) => code.replaceAll('-', ''), toFullWidth])(
    'accepts variants of the code, and the key persists across a restart (%#)',
    (transform) => {
      const { storage, codes, pairing } = createPairing()
      const key = pairing.redeemCode(transform(codes[0]))
      expect(new Pairing(storage, () => {}).isPaired(key)).toBe(true)
      expect(storage.ledger.list()).toMatchObject([{ type: 'pair' }])
    },
  )

  it('wrong codes neither flood the terminal nor lock the user out', () => {
    const { codes, pairing } = createPairing()
    for (let guess = 0; guess < 100; guess++) expect(() => pairing.redeemCode(String(guess))).toThrow('wrong')
    expect(codes).toHaveLength(1)
    expect(pairing.isPaired(pairing.redeemCode(codes[0]))).toBe(true)
  })

  it('replaces a code after ten minutes', () => {
    const { codes, pairing } = createPairing()
    vi.advanceTimersByTime(600_000)
    expect(() => pairing.redeemCode(codes[0])).toThrow('expired')
    expect(pairing.isPaired(pairing.redeemCode(codes[1]))).toBe(true)
  })
})
