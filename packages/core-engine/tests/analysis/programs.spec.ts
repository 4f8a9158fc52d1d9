import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { scanCode } from '../../src/analysis/embedded/code.ts'
import { findDestructiveSql } from '../../src/analysis/embedded/queries.ts'
import { testEffectTable } from './effect-table.ts'

const SEEDED = { seed: 3, numRuns: 300 }

describe('read-only service queries emit no effects', () => {
  testEffectTable({
    'kubectl get pods': '',
    'docker ps': '',
    'aws ec2 describe-instances': '',
    'gh pr view 1': '',
    'npm ls': '',
  })
})

describe('effect kinds', () => {
  testEffectTable({
    'kubectl delete ns a': 'destroy cluster what `kubectl delete ns a` names',
    "psql -c 'drop table t'": 'opaque; destroy database what `drop table t` names',
    "sqlite3 a.db 'drop table t'": 'opaque; empty a.db',
    'gh pr comment 1 -F notes.md': 'read -r notes.md; send message gh notes.md',
    'aws s3 cp a.txt s3://b/': 'read -r a.txt; send upload s3://b/ a.txt',
    'npm publish': 'opaque; send publish a registry',
    'docker run -v ./data:/d img rm -r /d/old /var/x': 'opaque; delete -r data/old',
    'docker run -v ./data:/d:ro img rm -r /d/old': 'opaque',
    "python -c \"t = open('a').read(); open('a', 'w').write(t)\"": 'opaque; read a; edit a',
    'node -e "fs.rmSync(path.join(os.homedir(), \'x\'), { recursive: true })"': 'opaque; delete -r /home/me/x',
  })
})

test('findDestructiveSql ignores statements in strings and comments', async () => {
  const noise = fc
    .array(fc.constantFrom('; DROP TABLE t', "'", '"', '--', '\n', '$$', ' '))
    .map((parts) => parts.join(''))
  await fc.assert(
    fc.property(noise, (text) => {
      const query = `SELECT '${text.replaceAll("'", "''")}' /* ${text} */`
      expect(findDestructiveSql(query)).toEqual([])
      expect(findDestructiveSql(`${query};\r\ntruncate u`)).toEqual(['truncate u'])
    }),
    SEEDED,
  )
})

test('scanCode ignores calls in strings and comments', async () => {
  const noise = fc
    .array(fc.constantFrom("os.unlink('b')", "'", '"', '#', '//', '\\', '\n'))
    .map((parts) => parts.join(''))
  await fc.assert(
    fc.property(noise, fc.constantFrom('python', 'javascript', 'ruby'), (text, language) => {
      const code = `print(${JSON.stringify(text)})\nos.unlink('a')`
      expect(scanCode(code, language)).toEqual([{ kind: 'delete', path: 'a', recursive: false }])
    }),
    SEEDED,
  )
})
