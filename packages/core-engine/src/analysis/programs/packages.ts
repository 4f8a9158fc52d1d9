import type { HandlerTable } from './handler.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createDestructiveHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitPublish,
  emitSecret,
  type SubcommandRule,
} from './subcommands.ts'

/** Conventional names of destructive database tasks: `db:drop`, `ecto.reset`, `db-reset`, `flyway:clean`. */
const DATABASE_TASK = String.raw`(?:db|database|ecto)[-_:.](?:\w+:)?(?:drop|reset|wipe|purge|truncate_all|down|redo|rollback|replant|schema:load)(?::\w+)?|(?:drop|reset|wipe)[-_:](?:db|database)|flyway:?[cC]lean|liquibase:dropAll`
const TASK_RULES = {
  [`(?:run |run-script )?(?:${DATABASE_TASK})`]: branchOnPattern(/(?:ENV=|:)test\b/, emitOpaque, ({ call }) => {
    call.emitOpaque()
    if (![...call.context.env].some(([name, { text }]) => name.endsWith('_ENV') && text === 'test')) {
      emitDestroy({ call, resource: 'database' })
    }
  }),
}

const emitUnpublish: SubcommandRule = ({ call }) => emitDestroy({ call, resource: 'repository' })
const analyzeSystemPackageManager = createCliHandler({
  options: 'o|option= t=',
  dryRun: 's',
  rules: {
    'remove|purge|autoremove|autopurge|erase|del|rm|uninstall': emitDestroy,
    'list|search|show|info|policy|depends|rdepends|provides|repolist|madison': emitNothing,
  },
})

/**
 * Removing a project dependency loses no data, so verb classification is not used and most subcommands are opaque.
 * `npx` and `uv run` are handled in `runners.ts`.
 */
export const PACKAGE_HANDLERS: HandlerTable = {
  'npm pnpm yarn': createCliHandler({
    options: 'prefix= C|dir= cwd= workspace= F|filter= registry= tag= access= otp= loglevel=',
    rules: {
      '(?:npm |workspace \\S+ |workspaces foreach )?publish': emitPublish,
      'unpublish|deprecate|(?:owner|dist-tags?|tag|team|org) (?:rm|remove|destroy)|(?:token|access) revoke':
        emitUnpublish,
      'token create|(?:config )?get \\S*_(?:auth\\w*|password)': emitSecret,
      'ls|list|ll|view|info|show|outdated|why|explain|search|whoami|root|prefix|bin|ping|help|config (?:get|list)':
        emitNothing,
      ...TASK_RULES,
    },
  }),
  'lerna changeset jsr vsce ovsx wasm-pack poetry flit hatch pdm rye uv maturin dart flutter conan helm-cr':
    createCliHandler({
      rules: {
        '(?:pub )?(?:publish|upload)': emitPublish,
        unpublish: emitUnpublish,
        'pip (?:list|show|freeze)': emitNothing,
      },
    }),
  // `delete` belongs to OpenStack's client of the same name.
  swift: createCliHandler({
    rules: { 'package-registry publish': emitPublish, delete: ({ call }) => emitDestroy({ call, resource: 'cloud' }) },
  }),
  'semantic-release release-it np': createCliHandler({
    rules: { '': branchOnOption('d preview version', emitOpaque, emitPublish) },
  }),
  'twine anaconda cabal stack luarocks': createCliHandler({ rules: { upload: emitPublish } }),
  goreleaser: createCliHandler({ rules: { release: branchOnOption('snapshot', emitOpaque, emitPublish) } }),
  cargo: createCliHandler({
    options: 'manifest-path= p|package= config= Z=',
    rules: {
      '(?:\\+\\S+ )?publish': branchOnOption('n', emitOpaque, emitPublish),
      yank: branchOnOption('undo', emitOpaque, emitUnpublish),
      owner: branchOnOption('r remove', emitUnpublish),
      'search|version|help': emitNothing,
    },
  }),
  gem: createCliHandler({
    rules: {
      push: emitPublish,
      yank: emitUnpublish,
      owner: branchOnOption('r remove', emitUnpublish),
      'list|search|info|env': emitNothing,
    },
  }),
  pod: createCliHandler({ rules: { '(?:trunk|repo) push': emitPublish, 'trunk (?:delete|deprecate)': emitUnpublish } }),
  'dotnet nuget': createCliHandler({
    rules: {
      '(?:nuget )?push': emitPublish,
      '(?:nuget )?delete': emitUnpublish,
      'ef database (?:drop|update 0)': ({ call }) => emitDestroy({ call, resource: 'database' }),
      'user-secrets list': emitSecret,
    },
  }),
  'mvn mvnw gradle gradlew sbt lein mix': createCliHandler({
    options: 'pl|projects= x|exclude-task= P= D=',
    rules: {
      '(?:\\S+ )*(?:deploy|release:perform|(?:\\S*:)?publish(?!\\w*Local)\\w*|hex\\.publish)': emitPublish,
      'hex\\.retire': emitUnpublish,
      ...TASK_RULES,
    },
  }),
  'make gmake just task rake rails composer': createCliHandler({
    options: 'C|directory= f|file=',
    dryRun: 'n',
    rules: TASK_RULES,
  }),
  'pip pipx conda mamba micromamba brew port': createCliHandler({
    rules: { 'list|show|freeze|search|info|check|outdated|deps|env list|index versions': emitNothing },
  }),
  [`go bundle bundler pipenv rustup nvm fnm volta pyenv rbenv asdf mise sdk corepack pre-commit bazel ng nx turbo vcpkg
    opam nimble bower pixi scoop tox meteor dub shards carthage haxelib rebar3 xmake spack cpanm elm jspm pear pecl
    tlmgr quarto typst alr fpm gleam wapm zig jupyter cordova ionic expo ember nest`]: createCliHandler({}),
  'apt apt-get aptitude dnf yum microdnf zypper apk snap flatpak pkg choco winget': analyzeSystemPackageManager,
  'pacman yay paru': createCliHandler({
    rules: {
      '': branchOnOption(
        'R remove',
        branchOnOption('p print', emitNothing, emitDestroy),
        branchOnOption('Q query', emitNothing),
      ),
    },
  }),
  'dpkg rpm': createCliHandler({
    dryRun: 'test',
    rules: {
      '': branchOnOption(
        'q query l L s',
        emitNothing,
        branchOnOption('r remove P purge erase', emitDestroy, branchOnPattern(/(?:^| )-e\w* /, emitDestroy)),
      ),
    },
  }),
  'nix-collect-garbage': createDestructiveHandler('other'),
}
