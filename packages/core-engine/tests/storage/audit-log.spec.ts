import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { Database, NewerSchemaError, Storage } from '../../src/internal.ts'
import { CORE_SCHEMA } from '../../src/storage/core-schema.ts'

function createAuditLog(recordCount) {
  const storage = new Storage(scratchDir().path('belay'))
  for (let index = 1; index <= recordCount; index++) {
    storage.ledger.append({
      type: 'deny',
      session: `s${index % 2}`,
      verdict: 'deny',
      data: { summary: `第${index}条` },
    })
  }
  return { storage, ledger: storage.ledger, sql: (text) => storage.open(CORE_SCHEMA).sqlite.exec(text) }
}

const readAllFiles = (root) =>
  readdirSync(root)
    .map((name) => readFileSync(`${root}/${name}`, 'latin1'))
    .join('')

describe('AuditLog', () => {
  it('reports the first record that was edited, deleted, reordered or truncated', async () => {
    const { ledger, sql } = createAuditLog(12)
    const tamperStatements = [
      ...['type', 'session', 'workspace', 'call', 'verdict', 'rule', 'payload_hash', 'hash'].map(
        (column) => (seq) => `UPDATE ledger SET ${column} = 'x' WHERE seq = ${seq}`,
      ),
      (seq) => `UPDATE ledger SET at = at + 1 WHERE seq = ${seq}`,
      (seq) => `UPDATE ledger SET payload = replace(payload, '条', '項') WHERE seq = ${seq}`,
      (seq) => `UPDATE ledger SET payload = NULL WHERE seq = ${seq}`,
      (seq) => `DELETE FROM ledger WHERE seq = ${seq}`,
      (seq) => `DELETE FROM ledger WHERE seq >= ${seq}`,
      (seq) => `UPDATE ledger SET seq = 99 WHERE seq = ${seq}; UPDATE ledger SET seq = ${seq} WHERE seq = ${seq + 1};
                UPDATE ledger SET seq = ${seq + 1} WHERE seq = 99`,
    ]
    await fc.assert(
      fc.property(fc.constantFrom(...tamperStatements), fc.integer({ min: 1, max: 12 }), (createTamperSql, seq) => {
        sql(`BEGIN; ${createTamperSql(seq)}`)
        const check = ledger.verify()
        sql('ROLLBACK')
        expect(check).toMatchObject({ intact: false, seq })
      }),
      { seed: 1, numRuns: 400 },
    )
    expect(ledger.verify()).toEqual({ intact: true, records: 12 })
  })

  it('still reports a truncation after further appends', () => {
    const { ledger, sql } = createAuditLog(5)
    sql('DELETE FROM ledger WHERE seq > 3')
    for (let index = 0; index < 4; index++) ledger.append({ type: 'ask', data: { summary: 'later' } })
    expect(ledger.verify()).toMatchObject({ intact: false, seq: 4 })
  })

  it('advances the head over non-durable records on close, and detects a missing head', () => {
    const { storage, ledger, sql } = createAuditLog(1)
    ledger.append({ type: 'diff', data: { summary: 'routine' } }, { durable: false })
    storage.close()
    sql('DELETE FROM ledger WHERE seq = 2')
    expect(ledger.verify()).toMatchObject({ intact: false, seq: 2 })
    storage.close()
    rmSync(`${storage.root}/ledger-head.db`)
    expect(ledger.verify().problem).toContain('head is missing')
  })

  it('erases payloads from the disk without breaking the chain', () => {
    const { storage, ledger } = createAuditLog(4)
    ledger.append({ type: 'ask', session: 'private', data: { summary: 'a-confidential-name' } })
    expect(readAllFiles(storage.root)).toContain('a-confidential-name')
    expect(ledger.erase({ session: 'private' })).toBe(1)
    expect(readAllFiles(storage.root)).not.toContain('a-confidential-name')
    expect(ledger.verify()).toEqual({ intact: true, records: 6 })
  })

  it('redacts secrets, and creates files that only the user can read', () => {
    const { storage, ledger } = createAuditLog(0)
    ledger.append({
      type: 'ask',
      data: { summary: 'PASSWORD=hunter2hunter2 ./deploy', args: { apiKey: 'plain-value' } },
    })
    expect(readAllFiles(storage.root)).not.toMatch(/hunter2|plain-value/)
    for (const name of ['.', ...readdirSync(storage.root)])
      expect(statSync(`${storage.root}/${name}`).mode & 0o077).toBe(0)
  })

  it('keeps the chain intact when four processes append concurrently and one is killed', async () => {
    const root = scratchDir().path('belay')
    const runs = ['a', 'b', 'c', 'victim'].map(async (name) => {
      const args = [`${import.meta.dirname}/../fixtures/append.ts`, root, name, name === 'victim' ? '1e9' : '150']
      const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
      let stdout = ''
      child.stdout.on('data', (chunk) => {
        stdout += chunk
        if (name === 'victim' && stdout.split('\n').length > 40) child.kill('SIGKILL')
      })
      await once(child, 'close')
      return stdout.trim().split('\n').map(Number)
    })
    const acknowledged = await Promise.all(runs)
    const { ledger } = new Storage(root)
    expect(ledger.verify().intact).toBe(true)
    expect(acknowledged.slice(0, 3).map((sequenceNumbers) => sequenceNumbers.length)).toEqual([150, 150, 150])
    const stored = [...ledger.iterateRecords()].map((record) => record.seq)
    expect(new Set(acknowledged.flat()).size).toBe(acknowledged.flat().length)
    expect(stored).toEqual(expect.arrayContaining(acknowledged.flat()))
  })
})

describe('Database', () => {
  it('preserves rows in a migration, and rejects a newer schema without modifying the file', () => {
    const path = scratchDir().path('x.db')
    const first = { name: 'memory', migrations: ['CREATE TABLE t (a); INSERT INTO t VALUES (1)'] }
    new Database(path, first).close()
    const newer = new Database(path, { ...first, migrations: [...first.migrations, 'ALTER TABLE t ADD b DEFAULT 2'] })
    expect(newer.all('SELECT * FROM t')).toEqual([{ a: 1, b: 2 }])
    newer.close()
    const before = readFileSync(path)
    expect(() => new Database(path, first)).toThrow(NewerSchemaError)
    expect(() => new Database(path, first)).toThrow('Upgrade @dsh-belay/memory')
    expect(readFileSync(path)).toEqual(before)
  })
})
