import { scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { readIndexListing } from '../../src/checkpoints/snapshot/index-listing.ts'
import { readRefState } from '../../src/workspace/git/ref-state.ts'
import { Repository } from '../../src/workspace/git/repository.ts'
import { runBash } from '../support/test-agent.ts'

it('reads the same refs, stashes and index as git after each command', async () => {
  const repo = scratchRepo({ a: 'a', '笔记 1': 'b' })
  const readLines = (...args) =>
    repo
      .git(...args)
      .split('\n')
      .filter(Boolean)
  for (const command of [
    'git tag -a -m note v1; git branch 分支/one; git pack-refs --all',
    'git commit -q --allow-empty -m next; touch .git/refs/heads/other.lock',
    'git symbolic-ref refs/remotes/origin/HEAD refs/heads/main; git checkout -q --detach',
    "echo 1 > a; git stash -q; echo 2 > a; git stash push -qm 'two\twords'; echo 3 > a; git stash -q; git stash drop -q 1",
    'ln -s a link; git add link; touch new; git add -N new; git update-index --index-version 4',
    'git add new; git update-index --split-index',
    'git worktree add -q tree main',
  ]) {
    runBash(command, repo)
    const repository = Repository.openAtRoot(repo.dir)
    const refLines = readLines('for-each-ref', '--format=%(refname) %(objectname)%(symref)')
    expect(await readRefState(repository), command).toMatchObject({ commit: repo.git('rev-parse', 'HEAD') })
    const { refs, stash } = await readRefState(repository)
    expect(refs, command).toEqual(
      Object.fromEntries(refLines.filter((line) => !/^refs\/stash|\/HEAD /.test(line)).map((line) => line.split(' '))),
    )
    expect(stash, command).toBe(readLines('stash', 'list', '--format=%H %gs').reverse().join('\n') || null)
    expect(String(await readIndexListing(repository)), command).toBe(repo.git('ls-files', '-z', '--stage'))
  }
})
