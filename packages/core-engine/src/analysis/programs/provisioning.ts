import type { HandlerTable } from './handler.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitSecret,
} from './subcommands.ts'

const resourceKind = 'cloud'

/** Infrastructure-as-code tools. An auto-approved `apply` may destroy any resource in its plan. */
export const PROVISIONING_HANDLERS: HandlerTable = {
  'terraform tofu terragrunt tf': createCliHandler({
    resourceKind,
    options: '[one-dash] var= var-file= target= state= out= terragrunt-working-dir= working-dir=',
    rules: {
      '(?:run-all |run |stack run )?apply(?:-all)?': branchOnOption('destroy replace auto-approve', emitDestroy),
      'state (?:push|replace-provider)|taint|force-unlock': emitDestroy,
      'output|graph|providers|validate|state pull': emitNothing,
      'plan|fmt|console|import': emitOpaque,
    },
  }),
  pulumi: createCliHandler({
    resourceKind,
    options: 's|stack= C|cwd=',
    dryRun: 'preview-only',
    rules: {
      'down|dn': emitDestroy,
      'up|update': branchOnOption('replace target-replace', emitDestroy),
      'env open': emitSecret,
      'config (?:rm|set)|plugin|preview': emitOpaque,
      'config|stack (?:output|export)': branchOnOption('show-secrets', emitSecret, emitNothing),
    },
  }),
  'cdk cdktf cdk8s sam serverless sls sst chalice zappa azd terramate atmos juju bosh': createCliHandler({
    resourceKind,
    options: 'profile= a|app= c|context= s|stage=',
    rules: { 'down|kill-controller': emitDestroy, 'synth|diff|local|invoke|plugin': emitOpaque },
  }),
  'salt salt-ssh': createCliHandler({
    resourceKind: 'other',
    rules: {
      '\\S+ cmd\\.(?:run|run_all|shell)': ({ call, options, rest }) =>
        call.runScript('bash', rest[0] ?? '', { remoteHost: options.operands[0]?.text }),
      '\\S+ file\\.(?:remove|rmdir)': emitDestroy,
    },
  }),
  'salt-key salt-cloud': createCliHandler({
    resourceKind,
    rules: { '': branchOnOption('d D delete delete-all destroy', emitDestroy) },
  }),
  ansible: createCliHandler({
    resourceKind: 'other',
    options: 'a|args= m|module-name= i|inventory= u|user= e|extra-vars= l|limit=',
    dryRun: 'C|check',
    rules: {
      '': branchOnPattern(/\bstate=absent\b/, emitDestroy, ({ call, options, rest }) => {
        const script = options.get('args')
        const runsShell = /(?:^|\.)(?:shell|command|raw)$/.test(options.get('module-name')?.text ?? 'command')
        if (script && runsShell) call.runScript('bash', script, { remoteHost: rest[0]?.text ?? 'inventory' })
        else call.emitOpaque()
      }),
    },
  }),
}
