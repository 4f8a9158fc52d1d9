import type { HandlerTable } from './handler.ts'
import {
  branchOnOption,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitSecret,
  type SubcommandRule,
} from './subcommands.ts'

const resourceKind = 'other'
const createSecretHandler = (subcommands: string, options = '') =>
  createCliHandler({ resourceKind, options, rules: { [subcommands]: emitSecret } })

const analyzeDecryption: SubcommandRule = ({ call, rest }) => {
  call.emitOpaque()
  for (const path of rest) call.readPath(path)
}

export const CREDENTIAL_STORE_HANDLERS: HandlerTable = {
  'vault bao': createCliHandler({
    resourceKind,
    options: '[one-dash] address= namespace= mount= field= format=',
    rules: {
      'read|kv get|print token|unwrap|token create': emitSecret,
      '(?:secrets|auth|audit) disable|operator (?:seal|raft snapshot restore)': emitDestroy,
    },
  }),
  op: createCliHandler({
    resourceKind,
    options: 'account= vault=',
    rules: {
      'read|inject|document get|get (?:item|document)': emitSecret,
      'item get': branchOnOption('reveal fields field otp format', emitSecret, emitNothing),
      run: emitOpaque,
    },
  }),
  'bw rbw': createSecretHandler('get|export|list items|unlock|code'),
  bws: createSecretHandler('secret (?:get|list)'),
  lpass: createSecretHandler('show|export'),
  'pass gopass passage': createCliHandler({
    resourceKind,
    rules: {
      'rm|remove|delete': emitDestroy,
      'ls|list|find|search|version|help': emitNothing,
      'init|insert|add|edit|generate|mv|cp|git|sync': emitOpaque,
      '\\S+': emitSecret,
      '': emitNothing,
    },
  }),
  'keepassxc-cli': createSecretHandler('show|export|clip|attachment-export'),
  security: createCliHandler({
    resourceKind,
    rules: {
      'find-(?:generic|internet)-password': branchOnOption('w g', emitSecret, emitNothing),
      'dump-keychain|export': emitSecret,
    },
  }),
  'secret-tool': createCliHandler({ resourceKind, rules: { 'lookup|search': emitSecret, clear: emitDestroy } }),
  ykman: createCliHandler({ resourceKind, options: 'd|device=', rules: { '\\w+ reset': emitDestroy } }),
  'systemd-creds': createSecretHandler('decrypt|cat'),
  dcli: createSecretHandler('password|p|otp|note|n|secret|read'),
  wg: createSecretHandler('showconf|show \\S+ (?:private-key|preshared-keys|dump)'),
  keyring: createSecretHandler('get'),
  keyctl: createSecretHandler('read|print|pipe'),
  'kwallet-query': createCliHandler({ rules: { '': branchOnOption('r read-password', emitSecret) } }),
  doppler: createCliHandler({
    resourceKind,
    options: 'p|project= c|config=',
    rules: {
      'secrets(?: get| download|$)': branchOnOption('only-names', emitNothing, emitSecret),
      'configure get token': emitSecret,
      run: emitOpaque,
    },
  }),
  infisical: createSecretHandler('export|secrets(?: get|$)'),
  chamber: createSecretHandler('read|export|env'),
  'aws-vault': createSecretHandler('export'),
  'ansible-vault': createSecretHandler('view|decrypt'),
  sops: createCliHandler({ rules: { decrypt: emitSecret, '': branchOnOption('d decrypt', emitSecret) } }),
  gpg: createCliHandler({
    rules: {
      '': branchOnOption(
        'export-secret-keys export-secret-key export-secret-subkeys',
        emitSecret,
        branchOnOption(
          'delete-secret-keys delete-secret-key delete-secret-and-public-key delete-secret-and-public-keys',
          emitDestroy,
          branchOnOption('d decrypt', analyzeDecryption),
        ),
      ),
    },
  }),
  'docker-credential-desktop docker-credential-osxkeychain docker-credential-pass docker-credential-secretservice docker-credential-wincred':
    createSecretHandler('get'),
}
