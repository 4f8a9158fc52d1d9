import type { CommandInvocation } from '../command-invocation.ts'
import { type Arg, mergeTaint, UNKNOWN_VALUE } from '../values.ts'
import { classifySubcommand, isOptionValue } from './verbs.ts'

/** Finds a known command in the arguments of a program that has no wrapper spec, such as `rtk git reset --hard`. */

/** Names that mean a program wherever they occur. Most others, such as `install` or `format`, are also subcommands. */
const UNAMBIGUOUS_PROGRAM =
  /^(?:git|hg|svn|jj|gh|glab|sudo|doas|(?:ba|da|z|k)?sh|pwsh|powershell|python[\d.]*|perl|ruby|node|xargs|rsync|scp|curl|wget|npm|npx|pnpm|yarn|cargo|twine|docker|podman|kubectl|helm|terraform|tofu|pulumi|aws|gcloud|gsutil|az|psql|mysql|sqlite3|mongosh|dropdb|rimraf|shred|wipefs|mkfs.*|systemctl|pkill|killall|chmod|chown|belay|\w+-\w+)$/
/** Arguments that show that a name is the Unix program, and not a subcommand of the same name. */
const CHARACTERISTIC_ARGUMENT = new Map([
  ['rm', /^-(?=[a-zA-Z]*[rR])[rRfvd]+$/],
  ['find', /^-(?:delete|exec(?:dir)?|i?name|type)$/],
  ['dd', /^[io]f=/],
  ['sed', /^-[a-zA-Z]*i/],
  ['truncate', /^-s/],
  ['cat', /./],
])
/** A word after which a wrapper expects its command. */
const COMMAND_MARKER = /^(?:--|run|exec|execute|x|proxy|wrap|spawn)$/
/** An option whose value is a command line. */
const SCRIPT_OPTION = /^(?:-[csx]|--(?:command|cmd|exec|execute|run|shell))$/
/** A program whose last operand is a command line, as in `pssh -h hosts 'uptime'`. */
const SCRIPT_RUNNER = /(?:sh|exec|run|cmd)$|^sg$/
/** Their first argument is an option or a file. Before a plain word, the name is a noun: `puppet node purge`. */
const INTERPRETER = /^(?:node|ruby|perl|python[\d.]*)$/
const PLAIN_WORD = /^[a-z][\w-]*$/i
const MAX_LEADING_OPERANDS = 3

function getKnownProgram(call: CommandInvocation, word: string): string | undefined {
  const name = word.replace(/^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/|\.exe$/g, '')
  return call.context.collector.registry.hasHandler(name) ? name : undefined
}

/** Returns the inner command line or argument vector. */
function findInnerCommand(
  call: CommandInvocation,
  trustsMarkers: boolean,
): { script: Arg } | { argv: readonly Arg[] } | undefined {
  const { args } = call.invocation
  const operands: string[] = []
  for (const [index, arg] of call.args.entries()) {
    const [word, previous = ''] = [arg.text, args[index - 1]]
    if (word.startsWith('-') || /^\w+=\S*$/.test(word)) continue
    const isMarked = trustsMarkers && COMMAND_MARKER.test(previous)
    const [firstWord = '', secondWord] = word.trim().split(/\s+/, 2)
    const program = getKnownProgram(call, firstWord)
    const isScriptPosition =
      isMarked || SCRIPT_OPTION.test(previous) || (index === args.length - 1 && SCRIPT_RUNNER.test(call.program))
    if (program && secondWord !== undefined && isScriptPosition) return { script: arg }
    if (program && secondWord === undefined && index < args.length - 1) {
      const pattern = CHARACTERISTIC_ARGUMENT.get(program)
      const isCharacteristic =
        pattern && !PLAIN_WORD.test(operands.at(-1) ?? '') && args.slice(index + 1).some((next) => pattern.test(next))
      // In `sg docker -c COMMAND` and `envchain aws aws s3 ls`, the name is an operand of the wrapper.
      const isOperand =
        args[index + 1] === word ||
        (call.program === 'sg' && index === 0) ||
        (!isMarked && INTERPRETER.test(program) && PLAIN_WORD.test(args[index + 1] ?? '')) ||
        (args[index + 1] === '-c' && index + 3 === args.length && !/sh$|^python|sql/.test(program))
      if (!isOperand && (isMarked || isCharacteristic || program !== word || UNAMBIGUOUS_PROGRAM.test(program)))
        return { argv: call.args.slice(index) }
    }
    if (isOptionValue(word, previous) || COMMAND_MARKER.test(word)) continue
    operands.push(word)
    if (trustsMarkers && args.includes('--', index)) continue
    // After a verb such as `add` or `explain`, the words are its operands.
    const isPastCommand = operands.filter((operand) => !operand.startsWith('/')).length > MAX_LEADING_OPERANDS
    if (isPastCommand || classifySubcommand([word], args, false)) return undefined
  }
  return undefined
}

/**
 * Analyzes the known command in the arguments of `call`, and returns whether there is one. Unset `trustsMarkers` if
 * `--` introduces the arguments of the project's own program, as in `cargo run -- rm a`.
 */
export function analyzeInnerCommand(call: CommandInvocation, { trustsMarkers = true } = {}): boolean {
  const command = findInnerCommand(call, trustsMarkers)
  if (!command) return false
  if ('script' in command) call.runScript('bash', command.script)
  else call.runProgram(command.argv)
  // The wrapper may change the output.
  call.stdout = mergeTaint(call.stdout ?? UNKNOWN_VALUE)
  return true
}
