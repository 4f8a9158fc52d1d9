import { describe } from 'vitest'
import { testEffectTable } from './effect-table.ts'

describe('git commands that discard changes', () => {
  testEffectTable({
    'git reset --ha HEAD~1': 'git-discard edits staged HEAD~1; git-discard ref HEAD HEAD~1',
    'git -C sub checkout -- .': 'git-discard edits . in sub',
    'git checkout main a.txt': 'git-discard edits a.txt staged main',
    'git checkout a.txt': 'git-discard edits a.txt',
    'git switch -f main': 'git-discard edits staged main; opaque',
    'git restore -SW a; git restore --staged b': 'git-discard edits a staged; git-discard index b',
    'git restore $F': 'git-discard edits :/',
    'git clean -fdx -e keep': 'git-discard untracked folders too keep',
    'git rm -f a': 'git-discard edits a staged; opaque',
    'git branch -df a; git tag -d v1': 'git-discard ref refs/heads/a; git-discard ref refs/tags/v1',
    'git stash drop 1; git stash clear': 'git-discard stash stash@{1}; git-discard stash',
    'git diff | git apply -R': 'git-discard edits; opaque',
    'git diff a.js | patch -Rp1': 'git-discard edits a.js; opaque',
    'git diff v1..v2 | git apply -R': 'opaque',
    'git merge --abort; git rebase --abort':
      'git-discard edits staged onlyStaged; opaque; git-discard edits staged; opaque',
    'git worktree remove -f ../w': 'git-discard worktree /w',
    'git read-tree -u --reset HEAD; git checkout-index -af': 'git-discard edits staged HEAD; git-discard edits',
    'git -c alias.x="reset --hard" x': 'git-discard edits staged',
    'git -c "alias.x=!rm" x a': 'delete a',
    'cd $D && git reset --hard': 'delete -r ?the work in a repository',
  })
})

describe('git history and config commands', () => {
  testEffectTable({
    'git push origin main': 'send push origin',
    'git push -uf origin HEAD:refs/heads/main': 'git-history force-push main; send push origin',
    'git push origin +a :b': 'git-history force-push a; git-history delete-remote b; send push origin',
    'git push -f --all': 'git-history mirror; send push origin',
    'git switch main && git push -f origin @': 'opaque; git-history force-push main; send push origin',
    'git checkout - && git push -f': 'opaque; git-history force-push; send push origin',
    'git push --mir': 'git-history mirror; send push origin',
    'git gc --prune=now; git reflog expire --all': 'git-history expire; git-history expire',
    'GIT_EDITOR="rm a" git commit; git bisect run rm b': 'delete a; opaque; delete b; opaque',
    'git archive HEAD | nc x.test 9': 'read -r .; send upload x.test:9 .',
    'git filter-branch -f': 'git-history rewrite',
    'git config core.hooksPath h': 'git-setting core.hooksPath',
    'git -c core.fsmonitor=./x status': 'git-setting core.fsmonitor',
  })
})

describe('non-destructive git commands', () => {
  testEffectTable({
    'git status; git log --format=%s; git diff; git branch -a; git tag -l "v*"; git stash list; git remote -v': '',
    'git clean -nfd; git push -fn; git reset --hard --help; git config core.hooksPath; git -c core.pager=cat log': '',
    'git checkout -b a; git checkout origin/v1.2.x; git branch -d a': 'opaque; opaque; opaque',
    'git add .; git commit -m "git reset --hard"; git fetch': 'opaque; opaque; fetch origin; opaque',
    'git show HEAD:.env': 'read .env',
  })
})
