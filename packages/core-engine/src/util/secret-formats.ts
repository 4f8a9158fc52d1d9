import { findCapturedSpans, type SecretSpan } from './secret-values.ts'

/** The prefixes that providers give their tokens. At least 20 characters with a digit or a capital must follow. */
const TOKEN_PREFIXES = [
  // Model providers
  'sk-|gsk_|xai-|nvapi-|pplx-|csk-|tvly-|r8_|hf_|fw_|tgp_v1_|pcsk_|lsv2_(?:pt|sk)_|ABSK|bedrock-api-key-',
  // Source hosts and CI
  'gh[pousr]_|github_pat_|gl(?:pat|dt|rt|cbt|ptt|ft|imt|agent|oas|soat)-|ATATT|ATBB|ATCTT|CCIPAT_|bkua_|sq[apu]_|sgp_',
  // Package registries
  'npm_|pypi-|rubygems_|dckr_(?:pat|oat)_|CLOJARS_|AKCp|cmVmdGtu',
  // Clouds and secret managers
  String.raw`AIza|GOCSPX-|ya29\.|1//0|do[por]_v1_|hv[sbr]\.|dp\.(?:pt|st|sa|ct)\.|ops_|pul-|tskey-|fo1_|fm[12][ar]?_`,
  'nf[pcou]_|HRKU-|rnd_|sbp_|sb_secret_|pscale_(?:tkn|pw|oauth)_|napi_|AGE-SECRET-KEY-|SWMTKN-|SWMKEY-|cf(?:k|ut|at)_',
  // Payments, messaging and monitoring
  String.raw`[sr]k_|whsec_|sq0(?:atp|csp)-|shp(?:at|ca|pa|ss)_|xox[abeprs][-.]|xapp-|SG\.|xkeysib-|xsmtpsib-`,
  'gl(?:c|sa)_|sntry[su]_|NR(?:AK|II)-|PMAK-|lin_(?:api|oauth)_|ntn_|figd_|phx_|pat-(?:na|eu)1-',
].join('|')

/** Tokens that a prefix alone does not identify. */
const TOKEN_SHAPES = [
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/, // AWS
  /(?:LTAI|AKID)[A-Za-z\d]{16,}/, // Alibaba Cloud, Tencent Cloud
  /(?:SK|key-|dapi)[\da-f]{32}\b/, // Twilio, Mailgun, Databricks
  /[\da-f]{32}(?:-us\d\d?\b|\.[A-Za-z\d]{16}\b)/, // Mailchimp, Zhipu
  /SEC[\da-f]{64}\b/, // DingTalk
  /oy2[a-z\d]{43}\b/, // NuGet
  /s\.(?=[a-zA-Z]{0,23}\d)[A-Za-z\d]{24}\b/, // Vault before 1.10
  /[A-Za-z\d]{14}\.atlasv1\.[\w=-]{30,}/, // HCP Terraform
  /[\w~.]{3}\dQ~[\w~.-]{31,34}/, // Microsoft Entra ID
  /(?:bot)?\d{8,10}:AA[\w-]{30,}/, // Telegram
  /pat[A-Za-z\d]{14}\.[\da-f]{64}/, // Airtable
  // The common convention: a lowercase prefix and a long body that is not camel case. Model APIs' ids are exempt.
  /(?!(?:call|tool|msg|req|resp|run|pk_))[a-z]{2,16}_(?:[A-Za-z\d]{2,10}_){0,2}(?=[A-Za-z]{0,40}\d[A-Za-z]{0,40}\d)(?=\w{0,40}[a-z][A-Z])(?!(?:\w{0,12}?[A-Z][a-z]{3}){4})[A-Za-z\d]{32,}\b/,
  /eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]{8,}/, // JWT
]

const TOKEN_PATTERN = new RegExp(
  String.raw`(?:(?<![\w-])|(?<=\\[nrt]|%[23][\dA-F]))(?:(?:${TOKEN_PREFIXES})(?=[\w.-]{0,60}\d|[\w.-]{0,60}[a-z][A-Z])(?=[\w.-]{0,60}[A-Za-z\d]{10})[\w.+/=-]{19,}[\w=]|${TOKEN_SHAPES.map(({ source }) => source).join('|')})`,
  'g',
)

/** Secrets that their context identifies. Every quantifier is bounded, or its input is consumed by the match. */
const CONTEXT_PATTERNS = [
  // A private key. Its end marker may have been cut off. A marker alone in a string literal is not a key.
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=\r?\n|.{0,200}?[A-Za-z\d+/]{20}).*?(?:-----END [A-Z\d ]{0,50}-----|$)/gs,
  /Private-Lines: \d+\s+((?:[A-Za-z\d+/=]{4,}\s){1,99})/g,
  // A URL's password, which may contain `@` and `/`, or a token in place of its user name.
  /:\/\/(?:[^\s:/"'[]{0,128}:(?!(?:\d{1,5}|\$\{?\w+\}?)[/?#,])([^\s"'`]{1,256})(?=@[\w[$])|([\w-]{24,256})(?=(?::x-oauth-basic|:)?@))/g,
  // The connection strings of Go's MySQL driver and of Oracle, and a line of `.pgpass`.
  /\w:([^\s:"'`]{1,128})(?=@(?:tcp|unix)\()|:thin:\w{1,64}\/([^\s@]{1,128})(?=@)|:(?:5432|\*):[\w*-]{1,64}:[\w*-]{1,64}:(\S+)/g,
  /(?:hooks\.slack\.com\/\w{1,16}|discord(?:app)?\.com\/api\/webhooks|webhook\.office\.com|\/bot\/v2\/hook|hooks\.zapier\.com)\/([\w/@-]{12,})/g,
  /[?&](?:sig|sign|signature|x-(?:amz|goog)-signature|code)=([\w%+/=.-]{20,})/gi,
  /\bbearer ((?=[\w.~+/=-]{0,64}\d)[\w.~+/=-]{16,})|\bcookie\\?["']?: ?\\?["']?([\w.-]{1,64}=[^\r\n"'\\]{8,})/gi,
  /\bidentified (?:with \w{1,64} )?(?:by|as) (?:\\?'([^'\n\\]{1,256})|\\?"([^"\n\\]{1,256})|((?=[a-z_]{0,64}\d)\w{6,}))/gi,
  /\b(?:machine \S{1,256}|default)\s{1,16}login \S{1,256}\s{1,16}password ([^\s"']+)/g,
  // The password of an authentication call, after an optional user name.
  /(?:auth ?= ?|Auth(?:Provider|entication)?|Credentials?|\.login|[.:]auth|\.[bB]asic)\(["'][^"'\n]{1,128}["'], ?["']([^"'\n]{1,256})|[.:]auth\(["']((?=[^"'\n]{0,64}\d)[^"'\s]{6,256})/g,
  // A password after the address and the user name in a call that connects to a database.
  /(?:[cC]onnect(?:ion)?|PDO|mysqli)\((?:[^,\n]{1,256}, ?){1,2}?["'][\w.@-]{1,64}["'], ?["']((?=[^"'\n]{0,64}[\d!#%&*])[^"'\s]{6,256})/g,
  // A generated key as the last argument of a client's constructor or of a login call.
  /(?:[cC]lient|Config|search|login)\((?:["'][^"'\n]{1,128}["'], ?|key=)?["']((?=[A-Za-z]{0,30}\d)[A-Za-z\d]{32,256})(?=["']\))/g,
  // Redis's ACL rules, `AUTH` and the reply to `CONFIG GET`; a user of a JAAS login module.
  /(?:SETUSER|\buser) [^\n>]{1,200}\bon (?:[^\s>]{1,64} ){0,8}>([^\s"']+)|\d> (?:AUTH|auth) (?:[\w-]{1,64} )?([^\s"']+)|"requirepass"\s+2\) "([^"\n]+)/g,
  /\suser_(?<=LoginModule[^;]{1,1000})\w{1,64}="([^"\n]{1,256})/g,
  // A crypt(3) password hash.
  /\$(?:[156y]|2[aby]|apr1|argon2id?)\$[\w./$=,+]{20,}/g,
]

/** Finds secrets by a provider's token format or by a protocol's syntax. */
export function findFormattedSecrets(text: string): SecretSpan[] {
  return [TOKEN_PATTERN, ...CONTEXT_PATTERNS].flatMap((pattern) => findCapturedSpans(text, pattern))
}
