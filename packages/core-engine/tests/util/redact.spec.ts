import { hash, randomUUID } from 'node:crypto'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { redactSecrets, registerSecret, toRedactedJson } from '../../src/util/redact.ts'
import { excerptText, toSingleLine, truncateText } from '../../src/util/text.ts'
import { DOCUMENTED_SECRET_FORMS } from './documented-secret-forms.ts'
import { SECRET_FORMS } from './secret-forms.ts'

const containsPart = (text, secret) => text.includes(secret.slice(0, 6)) || text.includes(secret.slice(-5))

describe('redactSecrets', () => {
  it.each([...Map.groupBy([...SECRET_FORMS, ...DOCUMENTED_SECRET_FORMS], ({ template }) => template)])(
    'masks the secret in %s',
    (_, forms) => {
      for (const { text, secret } of forms) {
        const redacted = redactSecrets(`before\n${text}\n`)
        expect(containsPart(redacted, secret), redacted).toBe(false)
        expect(redacted).toMatch(/^before\n.*\[redacted]/s)
        expect(redactSecrets(redacted)).toBe(redacted)
      }
    },
  )

  it.each([
    'git checkout 3f2a9c1d4e5b6a7980123456789abcdef0123456',
    'const token = await nextToken()',
    'password: string',
    'this.password = password',
    'connect(user=user, password=password)',
    'password = args.password',
    'token: Uint8Array',
    "token: 'keyword'",
    'CommaToken = 28,',
    "credentials: 'same-origin'",
    "PASSWORD = 'password'",
    'API_KEY=$API_KEY npm start',
    'password: ${{ secrets.DB_PASSWORD }}',
    'headers.Authorization = `Bearer ${token}`',
    'postgres://app:${PASSWORD}@db/main',
    'http://localhost:5173/@vite/client',
    'max_tokens: 4096',
    'token_url: https://example.test/oauth2/token',
    'password_file: /run/secrets/db1',
    'cat: /etc/passwd: Permission denied',
    'docker login --password-stdin registry.example.test',
    'docker run -u 1000:1000 -p 8080:80 app',
    'psql --no-password shop',
    'the port is 5433',
    'The password is required, and the token is base64url.',
    'The secret is 256-bit, and the token is 32 bytes.',
    '密码是必填项',
    'OLD_PWD=$PWD TESTS_PASS=true',
    'PWD=/home/me/project2',
    'mkdir -p task-runner-with-a-long-name-2',
    'npm_config_user_agent_string_v2',
    '{"key":"3f2a9c1d4e5b6a7980123456789abcdef0123456"}',
    'cacheKey: 3f2a9c1d4e5b6a7980123456789abcdef0123456',
    'tokenHash=3f2a9c1d4e5b6a7980123456789abcdef0123456',
    'call_00_Xq7TbR2mKp9VwZc4LdN8sYh3JfG6aUe1',
    'test_parseHTTPResponseWithUtf8AndBase64EncodedBody',
    "socket.connect(port, 'localhost', 'fallback')",
    'cargo login --registry internal',
    'the user logs on > 3 times',
    'session-1c6ef9c4-ee61-48e7-b8bb-a6b76312d328',
  ])('does not change %j', (text) => expect(redactSecrets(text)).toBe(text))

  it('keeps the name and the text after the secret', () => {
    const password = ['hunter', '22'].join('')
    expect(redactSecrets(`Uid=sa;Password=${password};Encrypt=true`)).toBe('Uid=sa;Password=[redacted];Encrypt=true')
    expect(redactSecrets(`TOKEN=${password} rm -r notes`)).toBe('TOKEN=[redacted] rm -r notes')
  })

  it('keeps each whole text as a callback of `map`', () => {
    expect(['first', 'second'].map(redactSecrets)).toEqual(['first', 'second'])
  })

  it('masks a registered secret of any format', () => {
    registerSecret('a registered value')
    expect(redactSecrets('use a registered value here')).toBe('use [redacted] here')
  })

  it.each([
    'password=',
    'password="',
    'key=a.',
    'key>',
    '://a:',
    'curl ',
    'echo "',
    'sk-',
    'eyJ',
    ' ',
    'connect(',
    'user ',
    ' user_',
    'ab_',
  ])('terminates on 200,000 characters of %j, and masks a later secret', (unit) => {
    const [{ text, secret }] = SECRET_FORMS
    expect(redactSecrets(`${unit.repeat(200_000 / unit.length)}\n\n${text}`)).not.toContain(secret)
  })
})

describe('truncation', () => {
  it.each([truncateText, toSingleLine, excerptText])(
    'function %# keeps no part of a secret that crosses the limit',
    async (truncate) => {
      await fc.assert(
        fc.property(fc.constantFrom(...SECRET_FORMS), fc.nat(), ({ text, secret }, index) => {
          const maxLength = 501 + text.indexOf(secret) + (index % (secret.length + 1))
          const truncated = truncate(`${'-'.repeat(499)}\n${text}\n${'-'.repeat(99)}`, maxLength)
          expect(redactSecrets(truncated)).not.toContain(secret.slice(0, 5))
          expect(truncated.length).toBeLessThanOrEqual(maxLength)
        }),
        { seed: 17, numRuns: 500 },
      )
    },
  )
})

describe('toRedactedJson', () => {
  it('masks the fields that have the name of a secret', () => {
    const json = toRedactedJson({ user: 'me', dbPassword: 'a b', headers: { Authorization: 'c' }, maxTokens: '9' })
    expect(JSON.parse(json)).toEqual({
      user: 'me',
      dbPassword: '[redacted]',
      headers: { Authorization: '[redacted]' },
      maxTokens: '9',
    })
  })

  it('keeps hashes and ids', () => {
    for (let index = 0; index < 200; index++) {
      const [hex, base64] = [hash('sha256', `${index}`), hash('sha256', `${index}`, 'base64')]
      const state = {
        key: hex,
        approvalKeys: [hex, base64, `loss /project/secret ${hex}`, `spec auth/token ${hex}`],
        tokenHash: base64,
        session: `session-${randomUUID()}`,
        digests: { '/project/api/token': hex },
      }
      expect(JSON.parse(toRedactedJson(state))).toEqual(state)
    }
  })
})
