import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { getPackageDir, listBundleNames } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { parse } from 'yaml'

// DSH's Plugins page resolves these resources through the exports of each row's package.
it.each(listBundleNames())('each row of %s has an icon, and a title and description in both languages', (name) => {
  const readPackageFile = (path) => readFileSync(join(getPackageDir(name), path), 'utf8')
  const require = createRequire(join(getPackageDir(name), 'package.json'))
  const manifest = require('./package.json')
  const rows = parse(readPackageFile('cordis.patch.yml'), { logLevel: 'silent' }).flatMap(({ insert = [] }) => insert)

  expect(manifest.files).toEqual(expect.arrayContaining(['icon.svg', 'locale']))
  expect(rows.length).toBeGreaterThan(1)
  for (const row of rows) {
    const iconPath = require.resolve(row.name === manifest.name ? manifest.icon : `${row.name}/icon`)
    expect(readFileSync(iconPath, 'utf8')).toMatch(/^<svg /)
    expect(require(`${row.name}/locale/en.json`).meta).toEqual({
      title: expect.stringMatching(/^Belay [a-z ]+$/),
      description: expect.stringMatching(/^[A-Z].+\.$/),
    })
    expect(require(`${row.name}/locale/zh.json`).meta).toEqual({
      title: expect.stringMatching(/^Belay \p{Script=Han}+$/u),
      description: expect.stringMatching(/。$/),
    })
  }
})
