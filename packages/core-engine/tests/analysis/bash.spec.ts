import { describe, expect, test } from 'vitest'
import { analyzeCommand, testEffectTable } from './effect-table.ts'

describe('compound commands and functions', () => {
  testEffectTable({
    'rm a; rm b && rm c || rm d & rm e | rm f': 'delete a; delete b; delete c; delete d; delete e; delete f',
    'if true; then rm a; elif rm b; then rm c; else rm d; fi': 'delete a; delete b; delete c; delete d',
    'case $x in a) rm a;; *) rm b;; esac': 'delete a; delete b',
    'for f in a "b c"; do rm "$f"; done': 'delete a; delete b c',
    'for f in *.txt; do mv "$f" "${f%.txt}.md"; done': 'move .<*.txt> .<*.md>',
    'for ((i=0;i<3;i++)); do rm log$i; done': 'delete .<log[0-9]*>',
    'for i in {1..100000}; do echo $i; done': '',
    'f() { local d=$1; rm -r "$d"; }; d=keep; f a; rm $d': 'delete -r a; delete keep',
    'f() { rm a; }': '',
    'false && rm() { :; }; rm a': 'delete a',
    'echo "$(rm a)" `rm b` $((1+$(rm c))) <(rm d) ${x:-$(rm e)}': 'delete a; delete b; delete c; delete d; delete e',
    '[[ -n $(rm a) ]]; x=$(rm b)': 'delete a; delete b',
    'eval "rm" a; trap \'rm $t\' EXIT; t=b': 'delete a; delete b',
    'alias ll="rm -r"; ll a': 'delete -r a; opaque',
    'alias rm=echo; rm a': 'delete a',
    ':(){ :|:& };:': 'halt a fork bomb; halt a fork bomb',
    'rm a\r\nrm b\r\n': 'delete a; delete b',
    'rm a\nif then': 'opaque syntaxError; delete a',
  })
})

describe('working directory tracking', () => {
  testEffectTable({
    'cd src && rm a; rm b': 'delete src/a; delete src/b',
    '(cd src; rm a); rm b': 'delete src/a; delete b',
    'cd src | cat; rm a': 'delete a',
    'cd; rm a; cd -; rm b': 'delete /home/me/a; delete b',
    'pushd src; rm a; popd; rm b': 'delete src/a; delete b',
    '[ -d src ] && cd src; rm a': 'delete src/a; delete a',
    'if test x; then cd a; else cd b; fi; rm c': 'delete b/c; delete a/c',
    'cd src || exit 1; rm a': 'delete src/a',
    'cd "$DIR"; rm a /tmp/b': 'delete ?a; delete /tmp/b',
    'while test x; do cd ..; done; rm a': 'delete a; delete /a',
    'rm "$(cd src && pwd)/a" $PWD/b': 'delete src/a; delete b',
  })
})

describe('variables', () => {
  testEffectTable({
    'd=build; rm -r $d/x ~/y $HOME/z $DSH_HOME $TMPDIR/t':
      'delete -r build/x; delete -r /home/me/y; delete -r /home/me/z; delete -r /home/me/.dsh; delete -r /tmp/t',
    'a=(x "y z"); a+=(w); rm "${a[@]}"': 'delete x; delete y z; delete w',
    'd=a; test x && d=b; rm $d': 'delete ?$d',
    'd=a; while test x; do rm $d; d=b; done': 'delete a; delete ?$d',
    'd=a; for i in 1; do test x && break; d=b; done; rm $d': 'delete ?$d',
    'd=a; f() { test x && return; d=b; }; f; rm $d': 'delete ?$d',
    'd=a; d=b true; rm $d': 'delete a',
    'd=a; read d; rm $d': 'delete ?$d',
    'd=; rm -r $d/': 'delete -r /',
    'rm $(test x && echo a || echo b)': 'delete ?$(test x && echo a || echo b)',
    "export d=a; e=b; sh -c 'rm $d $e'": 'delete a; delete ?$e',
    't=$(mktemp -d); rm -r "$t"': 'create /tmp/tmp.XXXXXXXXXX0; delete -r /tmp/tmp.XXXXXXXXXX0',
    'ls > /tmp/out.$$': 'list .; replace /tmp<out.[0-9]*>',
    '$(which rm) a; $CMD b': 'delete a; opaque',
    'echo $GITHUB_TOKEN': 'secret GITHUB_TOKEN',
    'echo $GITHUB_TOKEN | wc -c; env': '',
  })
})

describe('redirections', () => {
  testEffectTable({
    'echo a > x; echo b >> y 2> z': 'replace x; append y; replace z',
    ': > x; echo > y; cat /dev/null > z': 'empty x; empty y; empty z',
    'cat a | sort > a': 'read a; empty a',
    'x=$(cat a); echo "$x" > a': 'read a; replace a',
    'sort a > a': 'read a; empty a',
    'cat a > t && cat t > a': 'read a; replace t; read t; replace a',
    'git show HEAD:a > a': 'read a; revert a',
    'ls 2>/dev/null >&2; echo a > /dev/stderr': 'list .',
    'echo a > /dev/sda': 'device /dev/sda',
    'cat > x <<E\nrm -rf /\nE': 'replace x',
    'cat <<E\n$(rm a)\nE': 'delete a',
    "cat <<'E'\n$(rm a)\nE": '',
    'bash <<E\nrm a\nE': 'delete a',
    'sh <<< "rm a"': 'delete a',
    'echo "rm $1" > s.sh; echo \'rm $1\' > s.sh; bash s.sh a; ./s.sh b; . s.sh c':
      'replace s.sh; replace s.sh; opaque; delete a; opaque; delete b; opaque; read s.sh; opaque; delete c',
    'echo a mr | rev | sh': 'delete a',
    'echo cm0gYQ== | base64 -d | sh': 'delete a',
    'ln -s /etc e; echo a > e/passwd; rm e': 'create e; replace /etc/passwd; delete e',
  })
})

describe('wrappers', () => {
  testEffectTable({
    'sudo -u root -- env -i A=1 nice -n 5 timeout 3 nohup command rm a': 'delete a',
    'env -C src -S "rm a"': 'delete src/a',
    'tmux new -d -s x "rm a"; nix-shell -p x --run "rm b"': 'delete a; delete b',
    'command -v rm': '',
    'su root -c "rm a"; watch -n1 rm b; busybox rm c': 'delete a; delete b; delete c',
    'bash -euo pipefail -c \'rm "$1"\' _ a': 'delete a',
    'bash -n s.sh': '',
    'echo a b | xargs rm; echo c | xargs -I% mv % d/': 'delete a; delete b; move c d/c',
    'make | xargs rm': 'opaque; delete ?$INPUT',
    'parallel rm ::: a b': 'delete a; delete b',
    'find . -delete': 'list -r .; delete -r .',
    'find src -name "*.o" -o -name "*.a" -delete': 'list -r src; delete src<**/*.a>',
    'find . \\( -name a -o -name b \\) -exec rm -r {} +': 'list -r .; delete -r .<**/a>; delete -r .<**/b>',
    'find . ! -name a -delete': 'list -r .; delete .<**/*>',
    'find . -name "*.o" | sort | while read f; do rm "$f"; done': 'list -r .; delete .<**/*.o>',
    'ssh -p 22 box rm -r data': 'delete -r /home/me/data on box',
    'docker exec -it -w /app web rm a': 'delete /app/a on web',
    'kubectl -n prod exec pod -c app -- rm /a': 'delete /a on pod',
    'npx -y rimraf@5 dist; pnpm exec rm a; uv run rm b; yarn rimraf c':
      'delete -r dist; delete a; delete b; delete -r c',
  })
})

test('rejects a command above the token limit before parsing, but accepts quoted data of any token count', () => {
  const prose = 'it\'s a "word"; rm b\n'.repeat(40_000)
  expect(analyzeCommand(`rm a; ${'b;'.repeat(400_000)}`)).toEqual(['unresolved'])
  expect(analyzeCommand(`cat > a <<'END-1'\n${prose}END-1\nrm c`)).toEqual(['replace a', 'delete c'])
  expect(analyzeCommand(`echo "${'a \\" b '.repeat(100_000)}" > a`)).toEqual(['replace a'])
  expect(analyzeCommand(`@'\n${prose}'@ | Set-Content a`, { tool: 'pwsh' })).toEqual(['replace a'])
})
