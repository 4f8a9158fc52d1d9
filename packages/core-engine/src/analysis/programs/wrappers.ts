import type { CommandInvocation, SubprocessOptions } from '../command-invocation.ts'
import type { ParsedOptions } from '../options.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { type Arg, isExact, joinArgs, sliceArg } from '../values.ts'
import { analyzeGeneratedScript } from './generated-scripts.ts'
import { type HandlerTable, indexByName, PASS, type ProgramHandler } from './handler.ts'
import { ENVIRONMENT_VALUE } from './output-only.ts'

/**
 * Describes a program that runs the command in its operands. Options named `chdir` and `command` in `spec` are applied.
 */
export interface WrapperSpec {
  spec?: string
  /** The number of operands before the command, such as `timeout`'s duration. */
  skipCount?: number
  /** The command is joined into shell text. */
  usesShell?: boolean
  /** Options with which the wrapper runs no command. */
  noExecOptions?: string[]
}

/** Splits leading `NAME=value` words from a command. */
function splitAssignments(words: readonly Arg[]): { env: [string, Arg][]; argv: Arg[] } {
  const argv = [...words]
  const variables: [string, Arg][] = []
  while (argv[0] && /^[A-Za-z_]\w*=/.test(argv[0].text)) {
    const word = argv.shift() as Arg
    const equals = word.text.indexOf('=')
    variables.push([word.text.slice(0, equals), sliceArg(word, equals + 1)])
  }
  return { env: variables, argv }
}

/** Analyzes the command in the operands of a wrapper program. */
export function analyzeWrappedCommand(
  call: CommandInvocation,
  options: ParsedOptions,
  { skipCount = 0, usesShell, noExecOptions = [] }: WrapperSpec,
  subprocessOptions?: SubprocessOptions,
): void {
  if (options.has(...noExecOptions)) return
  const operands = options.operands.slice(skipCount)
  const { env: variables, argv } = splitAssignments(
    operands[0]?.text === '--' || operands[0]?.text === '-' ? operands.slice(1) : operands,
  )
  const childOptions = {
    ...subprocessOptions,
    cwd: options.get('chdir') ?? subprocessOptions?.cwd,
    env: variables.length > 0 ? variables : undefined,
  }
  const command = options.get('command') ?? (argv[0]?.text === '-c' ? argv[1] : undefined)
  if (command) call.runScript('bash', joinArgs([command, ...(options.has('command') ? argv : [])]), childOptions)
  else if (argv.length === 0) {
    if (options.has('shell', 'login')) call.runScript('bash', call.stdin, childOptions)
  } else if (usesShell) call.runScript('bash', joinArgs(argv), childOptions)
  else call.runProgram(argv, childOptions)
}

function createWrapperHandler(wrapperSpec: WrapperSpec): ProgramHandler {
  const spec = `[in-order] ${wrapperSpec.spec ?? ''}`
  return (call) => analyzeWrappedCommand(call, call.parseOptions(spec), wrapperSpec)
}

const analyzeEnv = createWrapperHandler({ spec: 'u|unset= C|chdir= S|split-string|command= P= a|argv0=' })

function analyzeSu(call: CommandInvocation): void {
  const options = call.parseOptions('c|command|session-command= s|shell= g|group= G= w= u|user=')
  if (options.has('user')) call.runProgram(options.operands)
  else call.runScript('bash', options.get('command') ?? call.stdin)
}

/** `sh -c TEXT`, `sh FILE`, or a script on stdin. */
function analyzeShell(call: CommandInvocation): void {
  const args = call.args.map((arg) =>
    /^\+[a-zA-Z]+$/.test(arg.text) ? { text: arg.text.replace('+', '-').replace('n', '') } : arg,
  )
  const options = call.parseOptions('[in-order] [exact] o= O= rcfile|init-file= c|command n|noexec|no-execute', args)
  const operands = options.operands.slice(options.operands[0]?.text === '-' ? 1 : 0)
  // fish also takes `--command=TEXT`.
  const [first, ...rest] = [...options.getAll('c').filter(({ text }) => text !== ''), ...operands]
  if (options.has('noexec', 'version', 'help')) return
  const skipsRejectedLines = call.program === 'bash' && call.context.remoteHost === undefined
  if (options.has('c'))
    call.runScript('bash', first ?? '', {
      args: rest,
      skipsRejectedLines: skipsRejectedLines && first && isExact(first),
    })
  else if (first && !options.has('s')) call.runScript('bash', call.loadFile(first), { args: operands })
  else {
    const producer = call.context.collector.invocations.at(-2)
    if (call.stdin.text === undefined && !call.stdin.downloaded && producer?.statusHidden)
      analyzeGeneratedScript(call, producer)
    call.runScript('bash', call.stdin, { args: [call.name, ...operands], stdin: {} })
  }
}

function analyzeScript(call: CommandInvocation): void {
  const options = call.parseOptions('c|command= t|timing=? T= I= O= B= E= m= o=')
  // BSD's form is `script FILE COMMAND…`.
  const [log, ...argv] = call.parseOptions('[in-order] c= t= T=').operands
  if (options.has('command') && !/^[^-]/.test(argv[0]?.text ?? '')) call.runScript('bash', options.get('command') ?? '')
  else if (argv.length > 0) call.runProgram(argv)
  else call.runScript('bash', call.stdin)
  call.writePath(log ?? 'typescript', options.has('a') ? 'append' : 'replace')
}

function analyzeSsh(call: CommandInvocation): void {
  const spec = '[in-order] B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w='
  const options = call.parseOptions(spec)
  const [host, ...rest] = options.operands
  for (const option of options.getAll('o')) {
    const prefix = /^(?:proxy|local)command[= ]/i.exec(option.text)?.[0]
    if (prefix) call.runScript('bash', sliceArg(option, prefix.length))
  }
  if (!host || options.has('G', 'V', 'Q')) return
  const command = call.parseOptions(spec, rest).operands
  const subprocessOptions = { remoteHost: host.text, cwd: call.places.home }
  const { files, secrets } = call.stdin
  if (command.length > 0 && (files || secrets)) call.emitSend('upload', host.text, call.stdin)
  call.runScript('bash', command.length > 0 ? joinArgs(command) : call.stdin, subprocessOptions)
}

/** Returns a handler for `docker exec NAME COMMAND…`, where the first operand is the container. */
function createExecHandler(spec: string): ProgramHandler {
  return (call) => {
    const index = call.args.findIndex(({ text }) => text === 'exec')
    const globalOptions = call.parseOptions(
      'H|host= c|context= n|namespace= f|file= p|project-name= kubeconfig= config= profile= env-file=',
      call.args.slice(0, index),
    )
    if (index < 0 || globalOptions.operands.some(({ text }) => text !== 'container' && text !== 'compose')) return PASS
    const options = call.parseOptions(spec, call.args.slice(index + 1))
    const [container] = options.operands
    if (!container || options.has('help')) return PASS
    return analyzeWrappedCommand(
      call,
      options,
      { skipCount: options.operandCountBeforeDashes || 1 },
      { remoteHost: container.text },
    )
  }
}

/** Returns a handler for an opaque `subcommand` that also runs the command after one of `markers`. */
function createMarkerHandler(subcommand: RegExp, ...markers: string[]): ProgramHandler {
  return (call) => {
    const { args } = call.invocation
    const index = args.findIndex((word) => markers.includes(word))
    if (index < 0 || !subcommand.test(args[0] ?? '')) return PASS
    const argv = call.args.slice(index + 1)
    call.emitOpaque()
    return argv.length === 1 ? call.runScript('bash', joinArgs(argv)) : call.runProgram(argv)
  }
}

const WRAPPER_SPECS = indexByName<WrapperSpec>({
  'sudo doas pkexec run0': {
    spec: 'u|user= g|group= h|host= p|prompt= C= D|chdir= R= r= t= T= U= s|shell i|login l|list v|validate V|version',
    noExecOptions: ['list', 'validate', 'version'],
  },
  [`nohup setsid unbuffer caffeinate chronic busybox toybox command builtin exec noglob nocorrect fakeroot catchsegv
    proxychains proxychains4 torsocks cross-env shx winpty`]: { noExecOptions: ['v', 'V'] },
  arch: { spec: '[one-dash] arch= d= e=' },
  nice: { spec: 'n|adjustment=' },
  ionice: { spec: 'c|class= n|classdata= p|pid=' },
  stdbuf: { spec: 'i|input= o|output= e|error=' },
  'time gtime': { spec: 'f|format= o|output=' },
  'timeout gtimeout': { spec: 'k|kill-after= s|signal=', skipCount: 1 },
  'chrt taskset gosu su-exec': { skipCount: 1, noExecOptions: ['p'] },
  flock: { spec: 'w|wait|timeout= E=', skipCount: 1 },
  chroot: { spec: 'userspec= groups=', skipCount: 1 },
  watch: { spec: 'n|interval= d|differences=? q=', usesShell: true },
  'strace ltrace': { spec: 'e= o= p= s= u= E= P= a=' },
  'unshare nsenter setpriv prlimit systemd-run firejail': { spec: 't|target= unit= p=?' },
  'xvfb-run': { spec: 's|server-args= n= e= f=' },
  'dotenv env-cmd': { spec: 'e= f|file= v=' },
  screen: { spec: 'S= c= t= p=', noExecOptions: ['l', 'r', 'x', 'X'] },
  sshpass: { spec: 'p= f= d= P=' },
  wsl: { spec: 'd|distribution= u|user= cd|chdir=', usesShell: true },
})

/** An action of fzf that runs a command: `execute(COMMAND)`, or `execute:COMMAND` as the last one. */
const FZF_ACTION = /[:+](?:execute(?:-silent)?|become|reload)(?:\((.*?)\)(?=$|[,+])|:(.*))/g

const CMAKE_COMMANDS = indexByName({
  'rm remove': ['rm'],
  remove_directory: ['rm', '-r'],
  rename: ['mv'],
  'copy copy_if_different': ['cp'],
  cat: ['cat'],
  env: ['env'],
})

/** Handlers for programs that run another command. */
export const WRAPPER_HANDLERS: HandlerTable = {
  ...Object.fromEntries([...WRAPPER_SPECS].map(([name, wrapperSpec]) => [name, createWrapperHandler(wrapperSpec)])),
  env(call) {
    if (call.args.every((arg) => isExact(arg) && /^-0$|^\w+=/.test(arg.text))) call.stdout = ENVIRONMENT_VALUE
    else analyzeEnv(call)
  },
  'su runuser': analyzeSu,
  'sh bash rbash zsh dash ash ksh mksh fish csh tcsh': analyzeShell,
  'at batch': (call) => (call.parseOptions('').has('l', 'c') ? undefined : call.runScript('bash', call.stdin)),
  script: analyzeScript,
  tmux(call) {
    const [verb, ...args] = call.parseOptions('[in-order] L= S= f=').operands
    if (!/^(?:new|split|run|respawn|send)/.test(verb?.text ?? '')) return PASS
    // A `;` argument starts the next tmux command.
    const end = args.findIndex(({ text }) => text === ';')
    const words = call.parseOptions('[in-order] s= n= t= c= e= F= x= y=', end < 0 ? args : args.slice(0, end)).operands
    if (end >= 0) call.runProgram(['tmux', ...args.slice(end + 1)])
    return call.runScript('bash', joinArgs(words.filter(({ text }) => text !== 'Enter' && text !== 'C-m')))
  },
  direnv: (call) => (call.args[0]?.text === 'exec' ? call.runProgram(call.args.slice(2)) : PASS),
  'mise rtx op doppler infisical aws-vault chamber devbox': createMarkerHandler(/^(?:exec|x|run)$/, '--'),
  'lerna nx': createMarkerHandler(/^exec$/, '--'),
  nix: createMarkerHandler(/^(?:develop|shell)$/, '-c', '--command'),
  repo: createMarkerHandler(/^forall$/, '-c', '--command'),
  // `cmake -E` has portable forms of the Unix file commands.
  cmake(call) {
    const [flag, name, ...args] = call.args
    const argv = flag?.text === '-E' ? CMAKE_COMMANDS.get(name?.text ?? '') : undefined
    return argv ? call.runProgram([...argv, ...args]) : PASS
  },
  // `java -jar bfg-1.14.jar` is `bfg`.
  java(call) {
    const index = call.invocation.args.indexOf('-jar') + 1
    const name = /([a-z-]+?)(?:-[\d.]+)?\.jar$/.exec(getBaseName(call.invocation.args[index] ?? ''))?.[1] ?? ''
    if (index > 0 && call.context.collector.registry.hasHandler(name))
      call.runProgram([name, ...call.args.slice(index + 1)])
    return PASS
  },
  toolbox: createMarkerHandler(/^run$/, 'run'),
  yadm: (call) => call.runProgram(['git', ...call.args], { cwd: call.places.home }),
  hyperfine(call) {
    const spec = 'p|prepare|s|setup|c|cleanup|conclude= w|warmup= r|runs= m= M= n|command-name= S|shell= u='
    const options = call.parseOptions(spec)
    call.emitOpaque()
    for (const command of [...options.getAll('prepare'), ...options.operands]) call.runScript('bash', command)
  },
  'fzf sk'(call) {
    const options = call.parseOptions('[exact] bind= preview=')
    const actions = options.getAll('bind').flatMap(({ text }) => [...text.matchAll(FZF_ACTION)])
    const commands = [
      ...options.getAll('preview').map(({ text }) => text),
      ...actions.map((match) => match[1] ?? match[2]),
    ]
    call.emitOpaque()
    for (const command of commands) call.runScript('bash', command?.replace(/\{[+\d.q]*}/g, '"$ITEM"') ?? '')
  },
  concurrently(call) {
    for (const command of call.parseOptions('n|names= c|prefix-colors= p|prefix= s|success= m=').operands)
      call.runScript('bash', command.text.replace(/^(npm|pnpm|yarn|bun):/, '$1 run '))
  },
  'nix-shell': (call) => call.runScript('bash', call.parseOptions('run|command=').get('run') ?? call.stdin),
  ssh: analyzeSsh,
  'docker podman nerdctl docker-compose podman-compose': createExecHandler(
    '[in-order] e|env= env-file= u|user= w|workdir|chdir= index=',
  ),
  'kubectl oc lxc incus': createExecHandler(
    'c|container= n|namespace= context= kubeconfig= f|filename= pod-running-timeout= env=',
  ),
}
