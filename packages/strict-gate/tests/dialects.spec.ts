// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the fixtures are templates

import { scratchDir } from '@dsh-belay/testkit'
import { afterAll, expect, it } from 'vitest'
import { createSyntaxGate } from '../src/gates/syntax-gate.ts'
import { stopParserWorkers } from '../src/syntax/parser-worker.ts'

afterAll(stopParserWorkers)

/** Returns what the gate appends to the result of a call that creates the file. */
async function checkNewFile(name, text, invocations = []) {
  const directory = scratchDir({ [name]: text })
  const gate = createSyntaxGate({ maxDiagnostics: 10, incrementCounter() {} })
  const changes = [{ kind: 'created', path: directory.path(name) }]
  return (await gate.after({ session: { places: { workspace: directory.dir } }, invocations }, { changes }))?.append
}

it.each([
  ['bracket.yml', 'a:\n  list: [\n    1,\n    2\n  ]\n  map: {\n    b: 1\n  }\n'],
  ['items.yml', 'a:\n  list: [\n  1,\n  2,\n  ]\nb: 1\n'],
  ['quoted.yml', 'a:\n  text: "one\n  two"\n'],
  ['helm.yaml', 'a:\n{{ toYaml .Values.a | indent 2 }}\nb: 1\n'],
  ['helm-quotes.yaml', 'name: "{{ include "chart.name" . }}"\n'],
  ['helm-tight.yaml', 'image: {{.Values.image}}:{{.Values.tag}}\n'],
  ['jinja.yml', '{% for a in b %}\n- {{a}}\n{% endfor %}\n'],
  ['database.yml', '<% if a %>\nb: <%= c ? 1 : 2 %>\n<% end %>\n'],
  [
    'azure-pipelines.yml',
    'a:\n  ${{ if b }}:\n    c: 1\n  ${{ else }}:\n    c: 2\n  ${{ if d }}:\n    e: 1\n  ${{ else }}:\n    e: 2\n',
  ],
  ['application.yml', 'version: @project.version@\n'],
  ['meta.yaml', 'script: a  # [win]\nscript: b  # [unix]\n'],
  ['lazy.py', 'lazy import json\nlazy from os import path\nflat = [*row for row in rows]\n'],
  ['cells.py', '# %%\n%matplotlib inline\nawait main()\n'],
  ['old.py', '#!/usr/bin/env python2\nprint "a"\n'],
  ['settings.py', '{% if a %}\nimport {{ name }}\n{% endif %}\n'],
  ['renovate.json', '{\n  // weekly\n  "extends": [],\n}\n'],
  ['any-tool.json', '{\n  "url": "https://example.test" /* staging */\n}\n'],
  ['events.json', '{"a": 1}\n{"a": 2}\n'],
  ['policy.json', '{"port": ${port}}\n'],
  ['template/package.json', '{\n<% if (a) { %>\n"b": 1\n<% } %>\n}\n'],
  ['Cargo.toml', 'authors = [{{authors}}]\n'],
  ['bin/seed', '#!/usr/bin/env ts-node\nconst count: number = <number>1\n'],
  ['bin/task', '#!/usr/bin/env -S node --experimental-strip-types\ninterface A {}\n'],
  ['annotated.js', 'function f(a: number): string { return <b>{a}</b> }\n'],
  ['maybe.js', 'type A = {| +b: ?string |}\n'],
  ['site.js', '---\n---\nconst url = {{ site.url | jsonify }}\n'],
  ['app_de.ts', '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1"></TS>\n'],
  ['prompt.sh', 'setopt prompt_subst\nfor a (1 2) echo $a\n'],
])('says nothing about %s', async (name, text) => {
  expect(await checkNewFile(name, text)).toBeUndefined()
})

it.each([
  ['unclosed.yml', 'a: [1,\nb: 2\nc: 3\n', '2:1'],
  ['quote.yml', 'a: "one\nb: 2\nc: "three"\n', '2:1'],
  ['after-bracket.yml', 'a: [\n  1\n]\nb: 1\nb: 2\n', '5:1'],
  ['playbook.yml', 'a: "{{ b }}"\nc: d: e\n', '2:'],
  ['workflow.yml', 'a: ${{ b }}\na: ${{ c }}\n', '2:1'],
  ['comma.json', '{"url": "https://example.test",}', '1:32'],
  ['renovate.json', '// weekly\n{"a" 1}', '2:6'],
  ['view.jsx', 'const a = <b style={{ c: 1 }}>{d)}</b>', '1:'],
  ['render.py', 'page = "{{ a }}"\ndef f()\n', '2:'],
  ['bin/seed', '#!/usr/bin/env ts-node\nconst a: = 1\n', '2:10'],
])('still reports the error in %s', async (name, text, position) => {
  expect(await checkNewFile(name, text)).toContain(`${name}:${position}`)
})

it('reports conflict markers unless the call ran git', async () => {
  const text = '<<<<<<< HEAD\nconst a = 1\n=======\nconst a = 2\n>>>>>>> topic\n'
  expect(await checkNewFile('a.js', text, [{ program: 'git' }])).toBeUndefined()
  expect(await checkNewFile('a.js', text, [{ program: 'cp' }])).toContain('[belay:syntax] This change introduced')
})
