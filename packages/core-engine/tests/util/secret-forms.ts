// The values are made up, and assembled at run time so that no secret scanner reports this file.
import { hash } from 'node:crypto'

export const generateValue = (seed: string | number, length: number, encoding: 'hex' | 'base64' = 'base64') =>
  [0, 1, 2]
    .map((index) => hash('sha512', `${seed}${index}`, encoding).replace(/[+/=]/g, ''))
    .join('')
    .slice(0, length)

/** `§` stands for a password that a user chose. */
const PASSWORD_TEMPLATES = String.raw`
password    = "§"
password	=	§
password: §
  db_password: '§' # staging
{"password":"§"}
"{\"user\":\"app\",\"password\":\"§\"}"
"{\\\"password\\\": \\\"§\\\"}"
'password' => '§',
:password => "§"
password := "§"
PASSWORD ?= §
const password: string = '§'
var dbPassword string = "§"
char password[] = "§";
password = b'§'
password = """§"""
os.environ["DB_PASSWORD"] = "§"
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
define('DB_PASSWORD', '§');
dataSource.setPassword("§");
connect(host="db", password="§")
requests.get(url, auth=("admin", "§"))
<password>§</password>
<property name="connection.password">§</property>
<add key="ClearTextPassword" value="§" />
<key>Password</key> <string>§</string>
- name: DB_PASSWORD⏎  value: "§"
{"Name": "DB_PASSWORD", "Value": "§"}
variable "db_password" {⏎  default = "§"
password: >-⏎  §
spring.datasource.password=§
+DB_PASSWORD_PROD=§
export PGPASSWORD='§'
MYSQL_PWD=§ mysql
DB_PASS=§ npm start
$env:DB_PASSWORD = "§"
ENV DB_PASSWORD §
storePassword "§"
requirepass §
psk="§"
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={ODBC};Uid=sa;Pwd=§;
jdbc:mysql://db/shop?user=app&password=§&ssl=true
jdbc:oracle:thin:scott/§@db:1521/orcl
app:§@tcp(db:3306)/shop
postgres://app:§@db/main
postgres://app:a@§@db/main
postgres://app:a/§@db/main
redis://:§@cache:6379
smtp://me@example.test:§@mail.example.test
db.example.test:5432:shop:app:§
machine example.test login me password §
CREATE ROLE app WITH LOGIN PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';
CREATE LOGIN app WITH PASSWORD = '§';
deploy --client-secret § --now
deploy --admin-password=§
["deploy", "--password", "§"]
mvn -Ddb.password=§ verify
keytool -list -storepass §
kubectl create secret generic db --from-literal=password=§
helm install db chart --set auth.rootPassword=§
curl -u admin:§ example.test
curl -H "Accept: a; b" \⏎  -su 'admin:§' example.test
http -a admin:§ example.test
mysql -uroot -p§ shop
sshpass -p '§' ssh host
docker login -u me -p § registry.example.test
az login --service-principal -u app -p §
echo § | docker login -u me --password-stdin
echo '§' | sudo -S true
echo "app:§" | chpasswd
redis-cli -h cache -a § ping
mongosh -u app -p §
sqlcmd -S db -U sa -P '§'
sqlplus scott/§@orcl
ldapsearch -D cn=admin -w §
openssl rsa -in key.pem -passin pass:§
htpasswd -bc .htpasswd admin §
zip -P § out.zip a.txt
smbclient //host/share -U me%§
vault login §
net user app § /add
rabbitmqctl add_user app §
ConvertTo-SecureString "§" -AsPlainText -Force
gh secret set DEPLOY --body "§"
密码：§，请保密
数据库密码是§，别泄露
The staging password is §, so use it.
Log in as admin with password §`

/** `§` stands for 40 generated letters and digits. */
const TOKEN_TEMPLATES = `
SECRET_KEY_BASE=§
RAILS_MASTER_KEY=§
APP_KEY=base64:§=
STRIPE_KEY="§"
API_KEY_BACKUP=§
GITHUB_PAT=§
aws_secret_access_key = §
aws configure set aws_session_token §
"SecretAccessKey": "§",
//registry.example.test/:_authToken=§
{"auths": {"registry.example.test": {"auth": "§=="}}}
    client-key-data: §
    token: §
AccountName=shop;AccountKey=§==;EndpointSuffix=example.test
https://example.test/blob?sv=2026-01-01&sig=§
https://example.test/maps?key=§&q=1
https://example.test/?next=a%3Faccess_token%3D§
https://§@git.example.test/shop.git
https://hooks.slack.com/services/T0/B0/§
https://open.feishu.cn/open-apis/bot/v2/hook/§
curl -H "Authorization: Bearer §" example.test
Authorization: Basic §==
headers = {'Authorization': 'token §'}
X-Api-Key: §
Ocp-Apim-Subscription-Key: §
PRIVATE-TOKEN: §
Cookie: theme=dark; session=§
PrivateKey = §=
deploy --token § --now
My API key is §.
-----BEGIN OPENSSH PRIVATE@KEY-----⏎§⏎-----END OPENSSH PRIVATE@KEY-----
-----BEGIN PGP PRIVATE@KEY BLOCK-----⏎⏎§`.replaceAll('@KEY', ' KEY')

const TOKEN_PREFIXES =
  'sk- sk-ant-api03- sk-proj- sk_live_ rk_live_ whsec_ AIza GOCSPX- ya29. ghp_ github_pat_ glpat- gldt- gsk_ xai- hf_ npm_ pypi- dckr_pat_ xoxb- xapp-1- hvs. hvb. dop_v1_ dp.st. shpat_ glsa_ sntrys_ lin_api_ ntn_ sbp_ tskey-auth- ATATT3'

const SHAPED_TOKENS = [
  ['SG', generateValue('a', 22), generateValue('b', 43)].join('.'),
  ['s', `1${generateValue('c', 23)}`].join('.'),
  ['AKIA', generateValue('d', 16).toUpperCase()].join(''),
  ['SK', generateValue('e', 32, 'hex')].join(''),
  [generateValue('f', 32, 'hex'), 'us12'].join('-'),
  [generateValue('g', 14), 'atlasv1', generateValue('h', 67)].join('.'),
  ['abc8Q', generateValue('i', 34)].join('~'),
  ['123456789', `AA${generateValue('j', 33)}`].join(':'),
  [`eyJ${generateValue('k', 20)}`, `eyJ${generateValue('l', 30)}`, generateValue('m', 43)].join('.'),
  ['', '6', generateValue('n', 8), generateValue('o', 86)].join('$'),
]

export const fillTemplates = (templates: string, secrets: string[]) =>
  templates
    .trim()
    .split('\n')
    .flatMap((template) =>
      secrets.map((secret) => ({ template, secret, text: template.replaceAll('⏎', '\n').replace('§', () => secret) })),
    )

/** Texts that contain `secret`, in the common syntaxes of code, configuration and commands. */
export const SECRET_FORMS = [
  ...fillTemplates(PASSWORD_TEMPLATES, [
    ['hunter', '22'].join(''),
    ['Tr0ub4', 'dor!x'].join(''),
    generateValue('p', 24),
  ]),
  ...fillTemplates(TOKEN_TEMPLATES, [generateValue('q', 40), generateValue('r', 40, 'hex')]),
  ...TOKEN_PREFIXES.split(' ').flatMap((prefix) =>
    fillTemplates(`found ${prefix}§ in the log`, [generateValue(prefix, 40)]),
  ),
  ...fillTemplates('found § in the log', SHAPED_TOKENS),
  ...fillTemplates("POSTGRES_PASSWORD=§\n  password: §\nlogin --password §\npassword = '§'\nWITH PASSWORD '§'", [
    'barracuda',
  ]),
  ...fillTemplates('password: §\npassphrase = "§"', ['c0rrect horse battery']),
  ...fillTemplates('DB_PASSWORD=§\npassword: "§"\nexport PASSWORD=\'§\'', ['a&b,c;9(x']),
]
