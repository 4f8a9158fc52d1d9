import { hasDestructiveMutation } from '../embedded/queries.ts'
import { sliceArg } from '../values.ts'
import type { HandlerTable } from './handler.ts'
import { isDestructiveRequest } from './network.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createMessageRule,
  createUploadRule,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitPublish,
  emitSecret,
  readRequestBody,
  type SubcommandRule,
} from './subcommands.ts'

const analyzeApiRequest: SubcommandRule = (command) => {
  const { call, options, rest } = command
  const endpoint = rest[0]?.text ?? ''
  const fields = options.getAll('field', 'raw-field')
  const method =
    options.get('method')?.text.toUpperCase() ?? (fields.length > 0 || options.has('input') ? 'POST' : 'GET')
  const query = endpoint === 'graphql' ? fields.map((field) => field.text).join(' ') : undefined
  if (method === 'DELETE' || hasDestructiveMutation(query ?? '')) return emitDestroy(command)
  const files = options.getAll('field').filter((field) => field.text.includes('=@'))
  const body = readRequestBody(call, [
    ...options.getAll('input'),
    ...files.map((field) => sliceArg(field, field.text.indexOf('=@') + 2)),
  ])
  if (query !== undefined && isDestructiveRequest(call, [body])) return emitDestroy(command)
  const isQuery = method === 'GET' || (query !== undefined && !/\bmutation\b/.test(query))
  if (isQuery && !body.files && !body.secrets) call.emitEffect({ kind: 'fetch', url: endpoint })
  else call.emitSend(/\/(?:comments|reviews|notes)\b/.test(endpoint) ? 'message' : 'request', call.program, body)
}

const analyzeMail = createCliHandler({
  options: 's|subject= a|A|attach= c= b= r= f= i=',
  rules: { '\\S+': createMessageRule('attach', 'i'), '': branchOnOption('t', createMessageRule(), emitNothing) },
})

/** Code hosts, trackers, mail and chat. */
export const FORGE_HANDLERS: HandlerTable = {
  'gh glab tea hub': createCliHandler({
    resourceKind: 'repository',
    options: `R|repo= hostname= X|method= H|header= f|raw-field= F|field|body-file|notes-file= input= q|jq= json= b|body=
      title= m|message= search= label=`,
    rules: {
      api: analyzeApiRequest,
      'auth token': emitSecret,
      'auth status': branchOnOption('t show-token', emitSecret, emitNothing),
      '(?:issue|pr|mr|discussion) (?:create|new|comment|note|review)': createMessageRule('body-file'),
      'release create': emitPublish,
      'release upload': createUploadRule(1),
      '(?:gist|snippet) (?:create|new)': createUploadRule(),
      'repo (?:archive|transfer)|project (?:item|field)-delete': emitDestroy,
      'repo edit': branchOnPattern(/--visibility[ =]public/, emitPublish),
      'repo sync': branchOnOption('force', emitDestroy),
      'search|status|(?:pr|mr) (?:checks|diff|status)|run watch': emitNothing,
      'alias|extension|ext|config|cache (?:delete)|codespace stop|(?:pr|mr|issue) (?:checkout|edit|merge|close)':
        emitOpaque,
    },
  }),
  'jira linear': createCliHandler({
    resourceKind: 'repository',
    rules: { 'issue (?:create|comment)': createMessageRule() },
  }),
  'mail mailx s-nail mutt neomutt sendmail msmtp ssmtp': analyzeMail,
  'croc wormhole magic-wormhole wormhole-rs ffsend': createCliHandler({
    options: 'code= text= host= password=',
    rules: { 'send|tx|upload|u': createUploadRule() },
  }),
  'pastebinit wgetpaste gist gist-paste': createCliHandler({
    options: 'b= d= f= t= a=',
    rules: {
      '\\S+': ({ call, options }) => call.emitSend('upload', call.program, readRequestBody(call, options.operands)),
    },
  }),
  'swaks sendemail slackcat telegram-send apprise': createCliHandler({
    options: 'attach|file|a=',
    rules: { '': createMessageRule('attach') },
  }),
  'slack slack-cli signal-cli ntfy toot himalaya lark-cli': createCliHandler({
    resourceKind: 'other',
    options: 'a|attachment|file=',
    rules: { '(?:\\S+ )?(?:send|post|publish|pub|reply)': createMessageRule('attachment') },
  }),
}
