import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  randomBytes,
  scryptSync,
} from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from '@dsh-belay/core-engine/config'
import { UsageError } from '@dsh-belay/core-engine/internal'
import type { Role } from './statements.ts'

/**
 * Roles whose keys the user holds. They are encrypted with scrypt, because Node's PKCS #8 key derivation is too weak.
 */

export type UserRole = Exclude<Role, 'recorder'>

export const KEY_FORMAT = 'dsh-belay-sealed-key/v1'
/** The `order` of a client's acceptor key, which exists before any work order and serves several. */
export const ANY_ORDER = 'any'
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 2 ** 28 }
const CIPHER = 'aes-256-gcm'

const base64Bytes = z.base64().transform((text) => Buffer.from(text, 'base64'))
const encryptedKeySchema = z.strictObject({
  format: z.literal(KEY_FORMAT),
  order: z.string(),
  salt: base64Bytes,
  iv: base64Bytes,
  tag: base64Bytes,
  key: base64Bytes,
})

const deriveKey = (passphrase: string, salt: Buffer) => scryptSync(passphrase.normalize(), salt, 32, SCRYPT)
/** AES-GCM associated data that binds a key to `role` and to the work order with the digest `order`. */
const buildAssociatedData = (role: UserRole, order: string) => Buffer.from(`${KEY_FORMAT} ${role} ${order}`)

export function writeKeys(
  directory: string,
  keys: Partial<Record<UserRole, KeyObject>>,
  { passphrase, order }: { passphrase: string; order: string },
): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const salt = randomBytes(16)
  const secret = deriveKey(passphrase, salt)
  for (const [role, privateKey] of Object.entries(keys) as [UserRole, KeyObject][]) {
    const iv = randomBytes(12)
    const cipher = createCipheriv(CIPHER, secret, iv).setAAD(buildAssociatedData(role, order))
    const key = Buffer.concat([cipher.update(privateKey.export({ type: 'pkcs8', format: 'der' })), cipher.final()])
    const parts = Object.entries({ salt, iv, tag: cipher.getAuthTag(), key }).map(([name, part]) => [
      name,
      part.toString('base64'),
    ])
    const encryptedKey = JSON.stringify({ format: KEY_FORMAT, order, ...Object.fromEntries(parts) })
    writeFileSync(join(directory, `${role}.key`), `${encryptedKey}\n`, { mode: 0o600, flag: 'wx' })
    writeFileSync(join(directory, `${role}.pub`), createPublicKey(privateKey).export({ type: 'spki', format: 'pem' }), {
      flag: 'wx',
    })
  }
}

/** Decrypts the key of `role`. Throws unless it was created for the work order with the digest `order`, or for any and `isOrderTrusted`. */
export function decryptKey(
  directory: string,
  role: UserRole,
  { passphrase, order, isOrderTrusted = false }: { passphrase: string; order: string; isOrderTrusted?: boolean },
): KeyObject {
  const path = join(directory, `${role}.key`)
  const encryptedKey = parseKeyFile(path, `the ${role}'s key (--keys names its directory)`, (text) =>
    encryptedKeySchema.parse(JSON.parse(text)),
  )
  if (encryptedKey.order === ANY_ORDER && !isOrderTrusted)
    throw new UsageError(`${path} is not bound to a work order, so give the manager's public key with --key`)
  if (encryptedKey.order !== order && encryptedKey.order !== ANY_ORDER)
    throw new Error(`${path} was made for another work order than this one`)
  try {
    const decipher = createDecipheriv(CIPHER, deriveKey(passphrase, encryptedKey.salt), encryptedKey.iv, {
      authTagLength: 16,
    })
    decipher.setAAD(buildAssociatedData(role, encryptedKey.order)).setAuthTag(encryptedKey.tag)
    return createPrivateKey({
      key: Buffer.concat([decipher.update(encryptedKey.key), decipher.final()]),
      type: 'pkcs8',
      format: 'der',
    })
  } catch {
    throw new Error(`the passphrase does not decrypt ${path} as the ${role}'s key`)
  }
}

export function readPublicKey(path: string): KeyObject {
  return parseKeyFile(path, 'an Ed25519 public key in PEM form, such as manager.pub', (text) => {
    const key = createPublicKey(text)
    if (key.asymmetricKeyType !== 'ed25519') throw new Error(`received a key of type ${key.asymmetricKeyType}`)
    return key
  })
}

function parseKeyFile<Value>(path: string, description: string, parse: (text: string) => Value): Value {
  try {
    return parse(new TextDecoder().decode(readFileSync(path)))
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT'
    throw new UsageError(`${path} ${isMissing ? 'does not exist; it should be' : 'is not'} ${description}`)
  }
}
