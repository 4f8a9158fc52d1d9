import { analyzeSqlArguments } from './databases.ts'
import type { HandlerTable } from './handler.ts'
import { analyzeCopy, analyzeMove, createSyncRule } from './object-stores.ts'
import {
  analyzeByVerb,
  analyzeRemoteCommand,
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createMessageRule,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitPublish,
  emitSecret,
  emitServiceStop,
  type SubcommandRule,
} from './subcommands.ts'

const resourceKind = 'cloud'

/** The shell commands are a list in `--parameters`, in shorthand or JSON syntax. */
const analyzeSendCommand: SubcommandRule = ({ call }) => {
  const [, list, single] =
    /commands"?\s*[=:]\s*(?:\[(.*)\]|(.*))/s.exec(
      call.invocation.args.find((word) => word.includes('commands')) ?? '',
    ) ?? []
  const quoted = [...(list ?? single ?? '').matchAll(/"((?:[^"\\]|\\.)*)"|'([^']*)'/g)].map(
    (match) => match[1] ?? match[2],
  )
  call.emitOpaque()
  call.runScript('bash', quoted.join('\n') || (list ?? single ?? ''), { remoteHost: call.program, cwd: '/' })
}

/** These CLIs name operations by verb, so `rules` lists only the subcommands that verb classification gets wrong. */
export const CLOUD_HANDLERS: HandlerTable = {
  'aws awslocal': createCliHandler({
    resourceKind,
    options: `profile= region= output= query= endpoint-url= color= ca-bundle= cli-read-timeout= cli-connect-timeout=
      exclude= include= acl= storage-class= content-type= cache-control= sse= metadata=`,
    rules: {
      '(?:\\S+ ){0,2}help': emitNothing,
      's3 rb': emitDestroy,
      's3 cp': analyzeCopy,
      's3 mv': analyzeMove,
      's3 sync': createSyncRule('delete'),
      'kms (?:schedule-key-deletion|disable-key)|(?:ec2|lightsail) release-\\S+|organizations (?:close-account|leave-organization)':
        emitDestroy,
      'route53 change-resource-record-sets': branchOnPattern(/\bDELETE\b/, emitDestroy),
      '\\S+ (?:(?:batch-)?execute-statement|start-query-execution)': analyzeSqlArguments,
      '\\S+ (?:retire|rotate|abort)-\\S+': emitDestroy,
      '\\S+ disable-\\S+': emitServiceStop,
      'apigateway get-api-keys?': branchOnOption('include-value include-values', emitSecret, emitNothing),
      'ssm send-command': analyzeSendCommand,
      'ec2 cancel-spot-fleet-requests': branchOnOption('terminate-instances', emitDestroy),
      'dynamodb batch-write-item': branchOnPattern(/DeleteRequest/, emitDestroy),
      'secretsmanager (?:batch-)?get-secret-value|kms decrypt|configure export-credentials|iam create-access-key':
        emitSecret,
      'configure get \\S*(?:secret_access_key|session_token)': emitSecret,
      'ssm get-parameter\\S*': branchOnOption('with-decryption', emitSecret, emitNothing),
      'sesv?2? send-\\S+|sns publish': createMessageRule(),
      's3api get-object|lambda invoke': emitOpaque,
      'logs filter-log-events|s3 presign': emitNothing,
      '\\S+ stop-(?:query\\S*|build|execution)': emitOpaque,
    },
  }),
  az: createCliHandler({
    resourceKind,
    options: 'subscription= o|output= query= g|resource-group= n|name= m|method= mode= command|scripts=',
    rules: {
      'keyvault (?:secret (?:show|download|backup)|key (?:download|backup))|account get-access-token': emitSecret,
      'storage account (?:keys list|show-connection-string)|acr credential show|(?:cosmosdb keys list|redis list-keys)':
        emitSecret,
      '(?!sshkey |keyvault )(?:\\S+ )+(?:keys list|list-keys|admin-key show)': emitSecret,
      '(?:\\S+ )+(?:keys? (?:renew|regenerate)|regenerate-keys?|credential renew)': emitDestroy,
      'storage (?:blob|fs directory) sync': branchOnPattern(/--delete-destination[ =]false/, emitOpaque, emitDestroy),
      rest: branchOnPattern(/(?:-m|--method)[ =]delete\b/i, emitDestroy),
      'deployment \\w+ create': branchOnPattern(/--mode[ =]complete\b/i, emitDestroy),
      'vm(?:ss)? reimage|ad (?:sp|app) credential reset': emitDestroy,
      'vm(?:ss)? run-command invoke|container(?:app)? exec|aks command invoke': analyzeRemoteCommand,
      'extension|config|cache|bicep': emitOpaque,
    },
  }),
  gcloud: createCliHandler({
    resourceKind,
    options:
      'project= account= configuration= format= filter= zone= region= verbosity= impersonate-service-account= x|exclude= command=',
    rules: {
      '(?:alpha |beta )?(?:secrets versions access|auth (?:application-default )?print-\\S+|iam service-accounts keys create)':
        emitSecret,
      '(?:alpha |beta )?storage cp': analyzeCopy,
      '(?:alpha |beta )?storage mv': analyzeMove,
      '(?:alpha |beta )?storage rsync': createSyncRule('delete-unmatched-destination-objects'),
      '(?:alpha |beta )?(?:compute|cloud-shell) ssh': analyzeRemoteCommand,
      'compute instances reset|services disable|(?:beta )?billing projects unlink|kms keys versions disable':
        emitServiceStop,
      'sql backups restore': emitDestroy,
      'spanner databases (?:execute-sql|ddl update)': analyzeSqlArguments,
      'components|topic|auth revoke': emitOpaque,
    },
  }),
  'doctl hcloud linode-cli linode vultr-cli scw exo civo upctl ibmcloud yc oci aliyun tccli hwcloud openstack nova cinder glance neutron':
    createCliHandler({
      resourceKind,
      options: 'profile= region= context= config= o|output= os-cloud= t|access-token=',
      rules: {
        '(?:\\S+ ){0,3}rebuild|compute \\S+ (?:d|del)': emitDestroy,
        'secrets secret-bundle get|secret get|token issue': emitSecret,
      },
    }),
  'fly flyctl': createCliHandler({
    resourceKind,
    options: 'a|app= c|config= o|org= C|command=',
    rules: { 'auth token': emitSecret, 'ssh console|console': analyzeRemoteCommand, 'secrets unset': emitDestroy },
  }),
  'heroku dokku': createCliHandler({
    resourceKind,
    options: 'a|app= r|remote=',
    rules: {
      'pg:(?:reset|backups:restore|copy|push)|config:unset': emitDestroy,
      'auth:token|config(?::get)?|(?:pg|redis):credentials\\S*': emitSecret,
    },
  }),
  'vercel vc netlify ntl railway render koyeb amplify surge': createCliHandler({
    resourceKind,
    options: 't|token= S|scope= cwd=',
    rules: { 'down|env:unset': emitDestroy, 'dev|build|run': emitOpaque },
  }),
  wrangler: createCliHandler({
    resourceKind,
    options: 'c|config= e|env= command=',
    rules: {
      'd1 execute': branchOnOption('remote', analyzeSqlArguments),
      '': branchOnOption('local', emitOpaque, analyzeByVerb),
    },
  }),
  firebase: createCliHandler({
    resourceKind,
    options: 'P|project=',
    rules: {
      'hosting:disable|database:set': emitDestroy,
      'functions:secrets:access': emitSecret,
      'emulators:\\w+': emitOpaque,
    },
  }),
  supabase: createCliHandler({
    resourceKind,
    options: 'workdir= project-ref=',
    rules: {
      'db reset|migration down|secrets unset': emitDestroy,
      stop: branchOnOption('no-backup', emitDestroy),
      'projects api-keys': emitSecret,
    },
  }),
  cf: createCliHandler({ resourceKind, rules: { 'd|ds': emitDestroy, 'oauth-token': emitSecret } }),
  'eb copilot eksctl ecs-cli kops rosa databricks snow confluent atlas pscale neon neonctl turso auth0 stripe twilio okta fastly akamai flarectl sentry-cli jfrog jf':
    createCliHandler({
      resourceKind,
      options: 'profile=',
      rules: { down: emitDestroy, '(?:db )?(?:sql|shell)': analyzeSqlArguments },
    }),
  'aws-nuke cloud-nuke': createCliHandler({
    resourceKind,
    rules: { 'inspect\\S*|version': emitNothing, '': emitDestroy },
  }),
  'hf huggingface-cli': createCliHandler({
    resourceKind,
    rules: { 'upload\\S*': emitPublish, 'cache|delete-cache|download': emitOpaque },
  }),
}
