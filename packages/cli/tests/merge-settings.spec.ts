import { scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { mergeSettings } from '../src/init/merge-settings.ts'
import { PatchFile } from '../src/profile/patch-file.ts'
import { Profile } from '../src/profile/profile.ts'

const OBSERVE = { row: 'belay-core-engine', key: 'mode', value: 'observe' }
const UNATTENDED = { row: 'belay-core-engine', key: 'unattended', value: 'checkpoint' }
const CLAIMS = { row: 'belay-evidence-proof', key: 'mode', value: 'enforce' }

const USER_PATCH = `# 我的设置
- id: llm-deepseek # the model
  config:
    baseURL: !!js process.env.URL ?? 'http://localhost:1'
    folder: 'C:\\Users\\李\\my work'

# Belay
- id: belay-core-engine
  config:
    # never
    rules:
      - { verdict: deny, program: make }
`

function createPatchFixture(text, homeText = '[]') {
  const dir = scratchDir({ 'patch.yml': text, 'home.yml': homeText })
  const apply = (previous, requested) => {
    const patch = new PatchFile(dir.path('patch.yml'))
    const merge = mergeSettings({ patch, homePatch: new PatchFile(dir.path('home.yml')) }, previous, requested)
    patch.save()
    return merge
  }
  return {
    apply,
    text: () => dir.read('patch.yml'),
    rows: () => new PatchFile(dir.path('patch.yml')).listRows(),
    retype: (from, to) => dir.write({ 'patch.yml': dir.read('patch.yml').replace(from, to) }),
  }
}

it.each([
  ['plain', USER_PATCH],
  ['CR', USER_PATCH.replaceAll('\n', '\r')],
  ['CRLF and a BOM', `\ufeff${USER_PATCH.replaceAll('\n', '\r\n')}`],
])('mergeSettings adds a setting to the effective row and removes it losslessly: %s', (_name, original) => {
  const patch = createPatchFixture(original)
  const { owned } = patch.apply([], [OBSERVE])
  expect(patch.text()).toBe(`${original}    mode: observe${/[\r\n]+$/.exec(original)[0]}`)
  patch.apply(owned, [])
  expect(patch.text()).toBe(original)
})

it("mergeSettings restores DSH's empty patch file exactly", () => {
  const patch = createPatchFixture('# Your patch layer.\n[]\n')
  patch.apply(patch.apply([], [OBSERVE]).owned, [])
  expect(patch.text()).toBe('# Your patch layer.\n[]\n')
})

it('mergeSettings gives the result of the last preset after any sequence of presets', async () => {
  const presets = fc.array(fc.constantFrom([], [OBSERVE], [UNATTENDED], [CLAIMS]), { minLength: 1, maxLength: 5 })
  const originals = fc.constantFrom(
    USER_PATCH,
    '# header\n[]\n',
    '[{"id": "belay-core-engine", "config": {"rules": []}}]',
  )
  const property = fc.property(originals, presets, (original, sequence) => {
    const [switched, direct] = [createPatchFixture(original), createPatchFixture(original)]
    sequence.reduce((owned, requested) => switched.apply(owned, requested).owned, [])
    direct.apply([], sequence.at(-1))
    expect(switched.rows()).toEqual(direct.rows())
    expect(switched.text().match(/#.*/g)).toEqual(original.match(/#.*/g))
  })
  await fc.assert(property, { seed: 11, numRuns: 60 })
})

it('mergeSettings keeps a user value set before or after the preset', () => {
  const before = createPatchFixture('- id: belay-core-engine\n  config: { mode: enforce, unattended: checkpoint }\n')
  expect(before.apply([], [OBSERVE, UNATTENDED])).toMatchObject({ set: [], owned: [], overruled: [OBSERVE] })

  const after = createPatchFixture('[]')
  const { owned } = after.apply([], [CLAIMS])
  after.retype('enforce', 'ask')
  expect(after.apply(owned, []).unset).toEqual([])
  expect(after.rows()).toEqual([{ id: CLAIMS.row, config: { mode: 'ask' } }])
})

it('mergeSettings keeps the comment of a removed line', () => {
  const patch = createPatchFixture('[]')
  const { owned } = patch.apply([], [OBSERVE])
  patch.retype('observe', 'observe # until Friday')
  patch.apply(owned, [])
  expect([patch.rows(), patch.text()]).toEqual([[], expect.stringContaining('# until Friday')])
})

it('mergeSettings fills an empty config and reports a setting that the home patch overrides', () => {
  const empty = createPatchFixture('- id: belay-core-engine\n  config: # later\n')
  empty.apply([], [OBSERVE])
  expect([empty.rows()[0].config, empty.text()]).toEqual([{ mode: 'observe' }, expect.stringContaining('# later')])

  const shadowed = createPatchFixture('[]', '- id: belay-core-engine\n  config: { rules: [] }')
  expect(shadowed.apply([], [OBSERVE]).overruled).toEqual([{ ...OBSERVE, by: expect.stringContaining('home.yml') }])
})

it.each([
  ['- id: belay-core-engine\n  config: !!js ({})', 'shared or computed'],
  ['- { id: a, config: &shared { b: 1 } }\n- { id: belay-core-engine, config: *shared }', 'shared or computed'],
  ['id: belay-core-engine', 'must be a list of rows'],
  ['- id: [', 'patch.yml: '],
  ['- id: a\n  config: [*.env]', 'Put quotes around a glob'],
  [Buffer.from('# \xce\xc4\xb5\xb5\n[]', 'latin1'), 'not UTF-8'],
  [Buffer.from('\ufeff[]', 'utf16le'), 'not UTF-8'],
])('PatchFile refuses to edit %j', (text, message) => {
  expect(() => createPatchFixture(text).apply([], [OBSERVE])).toThrow(message)
})

it("Profile reads settings with the host's precedence", async () => {
  const home = scratchDir({
    'profiles/web/cordis.patch.yml': `- { id: belay-memory, config: { global: true } }
- id: belay-memory
  config:
- id: belay-evidence-proof
  config:
    case: !!js dshHomePath('案例')
    challengeUnrun: !!js process.env.PATH !== undefined
- { id: belay-panel, config: { a: 1 } }`,
    'cordis.patch.yml': '- { id: belay-panel, config: { b: 2 } }',
  })
  const profile = new Profile(home.dir, 'web')
  expect(await profile.readSettings('memory')).toBeUndefined()
  expect(await profile.readSettings('evidence-proof')).toEqual({ case: home.path('案例'), challengeUnrun: true })
  expect(await profile.readSettings('panel')).toEqual({ b: 2 })
})
