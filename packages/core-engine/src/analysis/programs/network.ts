import type { CommandInvocation } from '../command-invocation.ts'
import { isDestructiveRequestBody } from '../embedded/queries.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { type AbstractValue, type Arg, getTaint, mergeAllTaint, sliceArg } from '../values.ts'
import type { HandlerTable, ProgramHandler } from './handler.ts'
import { isDestructiveSqlClient } from './sql-input.ts'
import { emitDestroy } from './subcommands.ts'

const DOWNLOADED: AbstractValue = { downloaded: true }

interface HttpRequest {
  urls: readonly Arg[]
  method: string | undefined
  /** One value for each part of the body. */
  body: readonly AbstractValue[]
  /** The taint of the headers. A token in a header is normal authentication, so only `files` is used. */
  headers?: AbstractValue
}

/** An endpoint that deletes although its method is `POST`, as Elasticsearch's `_delete_by_query` does. */
const DESTRUCTIVE_ENDPOINT =
  /\/_?(?:(?:bulk|batch)[-_]?)?(?:delete|destroy|purge|truncate)(?:[-_](?:all|by_query|series))?\/?(?:\?|$)/i

/** Whether a part of `body`, or a file that it comes from, holds destructive SQL or a destructive GraphQL mutation. */
export function isDestructiveRequest(call: CommandInvocation, body: readonly AbstractValue[]): boolean {
  const files = body
    .flatMap((part) => part.files ?? [])
    .flatMap((file) => (file.kind === 'path' ? call.loadFile(file.path) : []))
  return [...body, ...files].some(({ text, template }) => isDestructiveRequestBody(text ?? template ?? ''))
}

/** The text and taint of a body part that is given in an argument. */
const toBodyPart = (value: Arg): AbstractValue => ({ ...getTaint([value]), template: value.text })

/** Emits `destroy` if the method, endpoint or body of a request deletes data. A loopback server is a development one. */
export function emitRemoteDeletion(
  call: CommandInvocation,
  { url, method, body }: { url: string; method: string; body: readonly AbstractValue[] },
): void {
  const isDestructive =
    method.toUpperCase() === 'DELETE' ||
    DESTRUCTIVE_ENDPOINT.test(url) ||
    isDestructiveRequest(call, [...body, { text: url }])
  if (isDestructive && !isLoopback(url)) call.emitEffect({ kind: 'destroy', resource: 'other', name: url })
}

function emitRequest(call: CommandInvocation, { urls, method = 'GET', body, headers }: HttpRequest): void {
  const payload = mergeAllTaint([...body, { files: headers?.files }, { files: getTaint(urls).files }])
  const sendsData = body.length > 0 || payload.files || !/^(?:GET|HEAD|OPTIONS)$/i.test(method)
  for (const url of urls) {
    if (url.text.startsWith('file://')) call.readPath(sliceArg(url, 'file://'.length))
    else if (sendsData) call.emitSend(payload.files ? 'upload' : 'request', url.text, payload)
    else call.emitEffect({ kind: 'fetch', url: url.text })
    if (sendsData) emitRemoteDeletion(call, { url: url.text, method, body })
  }
  call.stdout = DOWNLOADED
}

const isLoopback = (url: string) =>
  /^(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])?(?:[:/](?!\/)|$)/.test(url)

/** Reads the file named after `marker` in `value`, as in `name=@file`; otherwise returns `value` itself. */
function readBodyPart(call: CommandInvocation, value: Arg, marker: RegExp): AbstractValue {
  const start = marker.exec(value.text)?.[0].length
  const end = value.text.indexOf(';')
  return start === undefined ? toBodyPart(value) : call.readPath(sliceArg(value, start, end < 0 ? undefined : end))
}

const getRemoteFileName = (url: Arg): Arg =>
  url.unknown
    ? { text: url.text, unknown: true, glob: '*' }
    : { text: getBaseName(url.text.replace(/[?#].*/, '')) || 'index.html' }

const CURL_OPTIONS = `d|data|data-ascii|data-binary|json= data-raw|form-string= data-urlencode= F|form= T|upload-file= X|request= url=
  H|header= o|output= O|remote-name|remote-name-all output-dir= D|dump-header= c|cookie-jar= K|config= u|user= A|user-agent=
  b|cookie= e|referer= x|proxy= m|max-time= w|write-out= r|range= C|continue-at= E|cert= U= y= Y= z= Q|quote= P= t= key= cacert=
  connect-timeout= retry= retry-delay= retry-max-time= max-redirs= resolve= connect-to= limit-rate= proto= interface=
  unix-socket= oauth2-bearer= noproxy= netrc-file= trace= trace-ascii= stderr= G|get [exact]`

/** An FTP or SFTP command that deletes a file or a directory. */
const FTP_DELETION = /^[-+*]?(?:DELE|RMD|rm|rmdir) /i
const METHOD_OVERRIDE = /^x-(?:http-)?method(?:-override)?:\s*(\w+)/i

function analyzeCurl(call: CommandInvocation): void {
  const options = call.parseOptions(CURL_OPTIONS)
  const urls = [...options.operands, ...options.getAll('url')]
  const body = [
    ...options.getAll('data').map((value) => readBodyPart(call, value, /^@/)),
    ...options.getAll('data-urlencode').map((value) => readBodyPart(call, value, /^[^=@]*@/)),
    ...options.getAll('form').map((value) => readBodyPart(call, value, /^[^=]*=[@<]/)),
    ...options.getAll('data-raw').map(toBodyPart),
    ...options.getAll('upload-file').map((path) => call.readPath(path.text === '.' ? '-' : path)),
  ]
  const headers = mergeAllTaint(
    options.getAll('header', 'user-agent', 'cookie').map((value) => readBodyPart(call, value, /^@/)),
  )
  const overriddenMethod = options
    .getAll('header')
    .map(({ text }) => METHOD_OVERRIDE.exec(text)?.[1])
    .find(Boolean)
  emitRequest(call, { urls, method: overriddenMethod ?? options.get('request')?.text, body, headers })
  const outputCall = call.withSubprocessOptions({ cwd: options.get('output-dir') })
  const outputs = [...options.getAll('output'), ...(options.has('remote-name') ? urls.map(getRemoteFileName) : [])]
  for (const path of outputs) if (path.text !== '-') outputCall.writePath(path, 'replace', DOWNLOADED)
  for (const path of options.getAll('dump-header', 'cookie-jar', 'trace', 'trace-ascii', 'stderr')) {
    if (path.text !== '-') call.writePath(path, 'replace')
  }
  if (options.getAll('quote').some(({ text }) => FTP_DELETION.test(text))) emitDestroy({ call, resource: 'other' })
  if (options.has('config')) call.emitOpaque()
}

const WGET_OPTIONS = `O|output-document= o|output-file= a|append-output= P|directory-prefix= i|input-file= post-data|body-data= method=
  post-file|body-file= header= U|user-agent= t|tries= T|timeout= w|wait= e|execute= l|level= A= R= D= user= password= spider
  r|m|p|recursive|mirror N|timestamping`

function analyzeWget(call: CommandInvocation): void {
  const options = call.parseOptions(WGET_OPTIONS)
  const body = [
    ...options.getAll('post-data').map(toBodyPart),
    ...options.getAll('post-file').map((path) => call.readPath(path)),
  ]
  emitRequest(call, {
    urls: options.operands,
    method: options.get('method')?.text,
    body,
    headers: getTaint(options.getAll('header')),
  })
  const output = options.get('output-document')
  for (const log of options.getAll('output-file')) call.writePath(log, 'replace')
  if (options.has('spider') || output?.text === '-') return
  if (output) {
    call.writePath(output, 'replace', DOWNLOADED)
    return
  }
  const outputCall = call.withSubprocessOptions({ cwd: options.get('directory-prefix') })
  for (const url of options.operands)
    outputCall.writePath(getRemoteFileName(url), options.has('timestamping') ? 'replace' : 'create', DOWNLOADED)
  if (options.has('recursive', 'input-file')) call.emitOpaque()
}

function analyzeHttpie(call: CommandInvocation): void {
  const options = call.parseOptions('a|auth= A|auth-type= o|output= session= p|print= timeout= verify= raw=')
  const operands = [...options.operands]
  const method = /^[A-Za-z]+$/.test(operands[0]?.text ?? '') && operands.length > 1 ? operands.shift()?.text : undefined
  const items = operands.splice(1).filter(({ text }) => !/^[\w-]+(?::(?!=)|==)/.test(text))
  const body = items.map((item) => readBodyPart(call, item, /^[^=@]*=?@/))
  emitRequest(call, {
    urls: operands,
    method,
    body: call.stdin.files || call.stdin.secrets ? [...body, call.stdin] : body,
  })
  for (const path of options.getAll('output')) call.writePath(path, 'replace', DOWNLOADED)
}

/** A raw connection sends stdin; with `-e`, the peer can execute commands. */
const analyzeNetcat: ProgramHandler = (call) => {
  const options = call.parseOptions('e|c|exec|sh-exec|lua-exec= p= s= w= i= q= x= X= W=')
  const destination = options.operands.map(({ text }) => text).join(':')
  if (options.has('z')) call.emitEffect({ kind: 'fetch', url: destination })
  else call.emitSend(call.stdin.files ? 'upload' : 'request', destination, call.stdin)
  if (!isLoopback(destination) && isDestructiveSqlClient(call)) emitDestroy({ call, resource: 'database' })
  if (options.has('exec')) call.emitOpaque(DOWNLOADED)
  call.stdout = DOWNLOADED
}

function analyzeSocat(call: CommandInvocation): void {
  const addresses = call
    .parseOptions('[one-dash] [exact] t= T= b=')
    .operands.map(({ text }) => text.split(',')[0] ?? '')
  const remote = addresses.find((address) => /^(?:tcp|udp|ssl|openssl|socks|proxy)[\w-]*:/i.test(address))
  if (remote === undefined) {
    call.emitOpaque()
    return
  }
  const file = addresses.map((address) => /^(?:file|g?open):(.*)/i.exec(address)?.[1]).find(Boolean)
  const body = call.readPath(file ?? '-')
  call.emitSend(body.files ? 'upload' : 'request', remote.slice(remote.indexOf(':') + 1), body)
  if (addresses.some((address) => /^(?:exec|system|shell):/i.test(address))) call.emitOpaque(DOWNLOADED)
  call.stdout = DOWNLOADED
}

function analyzeMail(call: CommandInvocation): void {
  const options = call.parseOptions('s|subject= a|A|attach= c= b= r= f= F=')
  const body = mergeAllTaint([call.stdin, ...options.getAll('attach').map((path) => call.readPath(path))])
  call.emitSend('message', options.operands.map(({ text }) => text).join(' '), body)
}

function analyzeOpenssl(call: CommandInvocation): void {
  const options = call.parseOptions('[one-dash] [exact] in= out= keyout= connect=')
  const input = mergeAllTaint([call.stdin, ...options.getAll('in').map((path) => call.readPath(path))])
  for (const path of options.getAll('out', 'keyout')) call.writePath(path, 'replace', input)
  for (const { text } of options.getAll('connect')) {
    call.emitSend(input.files ? 'upload' : 'request', text, input)
    call.stdout = DOWNLOADED
  }
}

export const NETWORK_HANDLERS: HandlerTable = {
  curl: analyzeCurl,
  wget: analyzeWget,
  'http https xh xhs': analyzeHttpie,
  'nc ncat netcat telnet': analyzeNetcat,
  socat: analyzeSocat,
  'sftp ftp lftp'(call) {
    const options = call.parseOptions('b= c|e= i= o= P= F= J= u=')
    const batch = options.get('c')?.text ?? call.loadFile(options.get('b') ?? '-').text ?? ''
    const uploads = [...batch.matchAll(/\bm?put +(?:-\w+ +)*([^\s;]+)/g)].map(([, path = '']) =>
      call.readPath(path, true),
    )
    if (batch.split(/[;\n]\s*/).some((line) => FTP_DELETION.test(line))) emitDestroy({ call, resource: 'other' })
    if (uploads.length > 0) call.emitSend('upload', options.operands[0]?.text ?? '', mergeAllTaint(uploads))
    call.emitOpaque()
  },
  'mail mailx sendmail mutt msmtp': analyzeMail,
  openssl: analyzeOpenssl,
  grpcurl(call) {
    const { operands } = call.parseOptions('[one-dash] [exact] d= H= proto= import-path= protoset= cacert= cert= key=')
    const [address = '', method = ''] = operands.map(({ text }) => text)
    call.emitSend('request', address, getTaint(call.args))
    if (/[./](?:Batch)?(?:Delete|Destroy|Purge|Drop)\w*$/.test(method) && !isLoopback(address))
      call.emitEffect({ kind: 'destroy', resource: 'other', name: `${address} ${method}` })
  },
}
