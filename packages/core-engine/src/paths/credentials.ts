import type { Target } from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import { compileGlob } from './globs.ts'
import { isWithin, resolvePath, toRelativePath } from './paths.ts'
import { resolveSessionDirectories } from './session-directories.ts'

const joinAlternatives = (...patterns: string[]) => `(?:${patterns.join('|')})`

/** Directories that contain mostly credentials, so that reading one recursively reads a credential. */
const CREDENTIAL_DIRECTORIES = joinAlternatives(
  String.raw`\.(?:ssh|aws|gnupg|azure|kube|oci|password-store|aliyun)`,
  String.raw`\.config/(?:gcloud|gh|glab-cli|op|doctl|rclone|sops/age)`,
  String.raw`\.local/share/keyrings`,
  'Library/Keychains',
  'AppData/(?:Roaming|Local)/Microsoft/(?:Credentials|Protect|Vault)',
  'AppData/Roaming/(?:gcloud|GitHub CLI)',
  'etc/ssl/private',
  'run/secrets',
  String.raw`\.(?:ethereum/keystore|subversion/auth|cloudflared)|etc/NetworkManager/system-connections`,
)

const CREDENTIAL_FILE_NAMES = joinAlternatives(
  String.raw`\.env(?:[.-][^/]*)?|[^/]+\.env|\.envrc\.local|\.dev\.vars`,
  String.raw`[._]netrc|\.(?:pgpass|pypirc|boto|s3cfg|git-credentials|vault-token|htpasswd|my\.cnf|mylogin\.cnf|dockercfg|terraformrc|databrickscfg|authinfo|erlang\.cookie|Xauthority)`,
  String.raw`id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|ssh_host_\w+_key`,
  String.raw`[^/]+\.(?:key|p12|pfx|p8|ppk|jks|keystore|kdbx|keytab|tfstate(?:\.\w+)?|keychain(?:-db)?)|[^/]*(?:key|private)[^/]*\.pem`,
  String.raw`\.?(?:credentials|secrets)\.(?:json|ya?ml|toml|db|tfrc\.json)|service[-_]?account[^/]*key[^/]*\.json|service[-_]?account\.json|client_secret[^/]*\.json`,
  String.raw`kubeconfig|pgpass\.conf|wallet\.dat|Login Data|key[34]\.db|logins\.json`,
)

const CREDENTIAL_PATHS = joinAlternatives(
  String.raw`\.(?:gem|cargo|bundle|config/git|local/share/gem)/credentials|\.docker/config\.json|containers/auth\.json|pypoetry/auth\.toml`,
  String.raw`(?:\.?composer|\.codex)/auth\.json|\.config/hub|(?:huggingface|\.config/netlify)/(?:token|config\.json)|\.fly/config\.yml`,
  String.raw`\.m2/settings(?:-security)?\.xml|\.gradle/gradle\.properties|\.kaggle/kaggle\.json|\.wrangler/config/default\.toml`,
  String.raw`etc/(?:g?shadow-?|master\.passwd|security/opasswd|mysql/debian\.cnf|ppp/\w+-secrets|ipsec\.secrets|kubernetes/[\w-]+\.conf|rancher/\w+/\w+\.yaml|wireguard/[^/]+\.conf)`,
  'proc/[^/]+/environ|Windows/System32/config/(?:SAM|SECURITY)',
)

const CREDENTIAL_PATTERN = new RegExp(
  `(?:^|/)(?:${CREDENTIAL_DIRECTORIES}(?:/.*)?|${CREDENTIAL_FILE_NAMES}|${CREDENTIAL_PATHS})$`,
  'i',
)
const CREDENTIAL_DIRECTORY_PATTERN = new RegExp(`(?:^|/)${CREDENTIAL_DIRECTORIES}$`, 'i')
/** These files contain tokens in a home directory, but only settings in a project. */
const HOME_CREDENTIAL_PATTERN = /(?:^|\/)\.(?:npmrc|yarnrc\.yml)$/i
/** A tool's state directory in the home directory, in which a file's name is enough to identify a credential. */
const TOOL_DIRECTORY = String.raw`(?:\.[^/]+|Library/Application Support|AppData)/(?:.*/)?`
const TOOL_CREDENTIAL_PATTERN = new RegExp(
  `^${joinAlternatives(
    String.raw`${TOOL_DIRECTORY}\.?(?:\w+[-_])?(?:auth|oauth|creds|credentials?|tokens?|secrets?|keys|cookies|password)(?:\.(?:json|ya?ml|toml|txt|ini|db|sqlite|binarycookies))?`,
    String.raw`\.(?:pg_service\.conf|dbt/profiles\.yml|(?:snowsql|talos)/config|snowflake/\w+\.toml|mc/config\.json|nuget/NuGet/NuGet\.Config|sentryclirc|ossutilconfig)`,
    String.raw`\.config/(?:github-copilot/\w+\.json|(?:stripe|hcloud|argocd|scw|linode-cli|ngrok|turso)(?:/[^/]+)?|configstore/firebase-tools\.json|openstack/(?:clouds|secure)\.yaml|solana/id\.json)`,
  )}$`,
  'i',
)
/** Directories in the home directory that hold downloaded source code. */
const PACKAGE_CACHE_PATTERN =
  /\/(?:\.?cache|registry|repository|src|lib|pkg|packages|extensions|toolchains|versions|worktrees)\//i
const PUBLIC_FILE_PATTERN = new RegExp(
  joinAlternatives(
    String.raw`[./_-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:\.env|\.\w+)?$`,
    String.raw`\.(?:pub|md|[cm]?[jt]sx?|py|rb|go|rs|crt)$|pub(?:lic)?[^/]*\.(?:pem|key)$`,
    String.raw`/\.ssh/(?:config|known_hosts[^/]*|authorized_keys)$|/\.aws/config$|/\.gnupg/[^/]*\.conf$|/gh/config\.yml$`,
    '/(?:node_modules|site-packages)/',
  ),
  'i',
)
/** Files that an agent may read, but that often contain a secret. */
const SENSITIVE_FILE_PATTERN =
  /(?:\.(?:pem|tfvars|npmrc)|\/id_\w+|(?:credential|secret|password|token)s?(?:\.(?:json|ya?ml|toml|txt|ini))?)$/i
/** Credential file names that a glob's last segment is tested against. */
const SAMPLE_FILE_NAMES = [
  '.env',
  '.env.local',
  '.netrc',
  '.pgpass',
  '.pypirc',
  '.git-credentials',
  'id_rsa',
  'id_ed25519',
  'shadow',
  'credentials',
  'credentials.json',
  'credentials.toml',
  'config.json',
  'auth.json',
  '.npmrc',
]

function isToolCredential(path: string, { home, workspace }: SessionDirectories): boolean {
  if (!isWithin(path, home) || (isWithin(path, workspace) && workspace !== home)) return false
  const relativePath = toRelativePath(home, path)
  return TOOL_CREDENTIAL_PATTERN.test(relativePath) && !PACKAGE_CACHE_PATTERN.test(relativePath)
}

function isCredentialPath(path: string, directories: SessionDirectories): boolean {
  if (HOME_CREDENTIAL_PATTERN.test(path))
    return !isWithin(path, directories.workspace) || directories.workspace === directories.home
  return (
    (CREDENTIAL_PATTERN.test(path) || isToolCredential(path, directories)) &&
    (!PUBLIC_FILE_PATTERN.test(path) || path.endsWith('default.toml'))
  )
}

/** Whether a report or a preview must omit the content of the file `path`. It covers more than `isCredential`. */
function mayContainSecrets(path: string, directories: SessionDirectories): boolean {
  return SENSITIVE_FILE_PATTERN.test(path) || isCredentialPath(path, directories)
}

/** Returns `mayContainSecrets` for paths that are relative to `workspace`. */
export function createSecretFileMatcher(workspace: string): (path: string) => boolean {
  const directories = resolveSessionDirectories(workspace)
  return (path) => mayContainSecrets(resolvePath(workspace, path), directories)
}

/** Whether reading `target` would reveal a key, token or password, based on its path only. */
export function isCredential(target: Target, directories: SessionDirectories): boolean {
  if (target.kind === 'unknown')
    return isCredentialPath(target.text.replace(/["']/g, '').replaceAll('\\', '/'), directories)
  if (target.kind === 'path') return isCredentialPath(target.path, directories)
  const pattern = `${target.path}/${target.glob}`
  if (isCredentialPath(pattern, directories) || CREDENTIAL_DIRECTORY_PATTERN.test(target.path))
    return !PUBLIC_FILE_PATTERN.test(pattern)
  const nameOffset = pattern.lastIndexOf('/') + 1
  const name = pattern.slice(nameOffset)
  // Require a literal prefix: `*` and `*.json` target ordinary files, unlike `.env*` and `id_*`.
  if (!/^[^*?[]{3}/.test(name)) return false
  const glob = compileGlob(name, { nocase: true })
  return SAMPLE_FILE_NAMES.some(
    (sample) => glob.match(sample) && isCredentialPath(pattern.slice(0, nameOffset) + sample, directories),
  )
}
