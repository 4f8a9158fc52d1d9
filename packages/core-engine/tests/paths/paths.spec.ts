import { describe, expect, it } from 'vitest'
import { getPathZone, isWithin, PathGlob, resolvePath } from '../../src/internal.ts'

const directories = {
  workspace: '/tmp/jobs/my app',
  home: '/home/ada',
  dshHome: '/home/ada/.dsh',
  store: '/home/ada/.dsh/belay',
  temps: ['/tmp'],
}
const resolveInWorkspace = (path) => resolvePath(directories.workspace, path)

describe('paths', () => {
  it.each([
    ['/a/b', '../c/./d/', '/a/c/d'],
    ['/a', 'c:\\Users\\..\\数据', 'C:/数据'],
    ['C:/work', 'src\\a.ts', 'C:/work/src/a.ts'],
    ['C:/work', '..\\..', 'C:/'],
    ['/a', 'b\\c', '/a/b\\c'],
  ])('resolvePath(%s, %s) returns %s', (base, path, expected) => expect(resolvePath(base, path)).toBe(expected))

  it('isWithin compares whole segments, and ignores case only on a Windows drive', () => {
    expect([
      isWithin('/a/bc', '/a/b'),
      isWithin('/A/b', '/a'),
      isWithin('C:/A/b', 'C:/a'),
      isWithin('/a', '/'),
    ]).toEqual([false, false, true, true])
  })

  it.each([
    ['/tmp/jobs/my app/x', 'workspace'],
    ['/tmp/jobs', 'outside'],
    ['/tmp/notes.txt', 'temp'],
    ['/home/ada/.dsh/belay/x', 'store'],
    ['/etc/hosts', 'outside'],
  ])('getPathZone(%s) returns %s', (path, zone) => expect(getPathZone(path, directories)).toBe(zone))
})

describe('PathGlob', () => {
  it.each([
    ['migrations', 'migrations/1.sql', true],
    ['migrations/', 'migrations/1.sql', true],
    ['./src/*.ts', 'src/.hidden.ts', true],
    ['src\\core\\**', 'src/core/a/b.ts', true],
    ['SRC/**', 'src/a.ts', true],
    ['**/私密', 'docs/私密/a.md', true],
    ['~/notes/**', '/home/ada/notes/a', true],
    ['src/*.ts', 'src/a/b.ts', false],
    ['src', 'srcs/a.ts', false],
    ['**', '/etc/hosts', false],
  ])('%s covers %s: %s', (glob, path, expected) =>
    expect(new PathGlob(glob, directories).coversPath(resolveInWorkspace(path))).toBe(expected),
  )

  it.each([
    [{ kind: 'path', path: resolveInWorkspace('.') }, true, true],
    [{ kind: 'path', path: resolveInWorkspace('.') }, false, false],
    [{ kind: 'path', path: resolveInWorkspace('docs') }, true, false],
    [{ kind: 'glob', path: resolveInWorkspace('.'), glob: '*' }, true, true],
    [{ kind: 'glob', path: resolveInWorkspace('.'), glob: '*.log' }, true, false],
    [{ kind: 'glob', path: resolveInWorkspace('.'), glob: '**/*.ts' }, false, true],
  ])('src/core/** may overlap %j with recursive %s: %s', (target, recursive, expected) => {
    expect(new PathGlob('src/core/**', directories).mayOverlapTarget(target, recursive)).toBe(expected)
  })
})
