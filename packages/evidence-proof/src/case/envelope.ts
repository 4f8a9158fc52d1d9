import { createPublicKey, type KeyObject, sign, verify } from 'node:crypto'
import { getOrCreate, sha256 } from '@dsh-belay/core-engine/internal'

/** DSSE envelopes for in-toto Statements, signed with Ed25519. Each has one canonical single-line encoding. */

const PAYLOAD_TYPE = 'application/vnd.in-toto+json'
const ENVELOPE_PREFIX = `{"payloadType":"${PAYLOAD_TYPE}","payload":"`
const ENVELOPE_SUFFIX = /^","signatures":\[\{"keyid":"([0-9a-f]{64})","sig":"([A-Za-z0-9+/]{85}[AQgw]==)"}]}$/

export interface Envelope {
  payload: Buffer
  /** Only a hint: the signature does not cover it. */
  keyId: string
  signature: Buffer
}

/** Encodes the public part of `key` as the work order stores it: SPKI in base64. */
export function encodeKey(key: KeyObject): string {
  return (key.type === 'private' ? createPublicKey(key) : key)
    .export({ type: 'spki', format: 'der' })
    .toString('base64')
}

export function decodeKey(encoded: string): KeyObject {
  return createPublicKey({ key: Buffer.from(encoded, 'base64'), type: 'spki', format: 'der' })
}

export function computeKeyId(encoded: string): string {
  return sha256(Buffer.from(encoded, 'base64'))
}

/** Returns the DSSE pre-authentication encoding (PAE) of `payload`: the bytes that the signature covers. */
export function encodePae(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload])
}

const keyIds = new WeakMap<KeyObject, string>()

export function signEnvelope(statement: object, key: KeyObject): string {
  const payload = Buffer.from(JSON.stringify(statement))
  const keyid = getOrCreate(keyIds, key, () => computeKeyId(encodeKey(key)))
  const signatures = [{ keyid, sig: sign(null, encodePae(payload), key).toString('base64') }]
  return JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures })
}

/** Returns `undefined` unless `line` has the canonical encoding of `signEnvelope`, so any modified byte is detected. */
export function parseEnvelope(line: string): Envelope | undefined {
  const end = line.indexOf('"', ENVELOPE_PREFIX.length)
  const [, keyId, signature] = (line.startsWith(ENVELOPE_PREFIX) && ENVELOPE_SUFFIX.exec(line.slice(end))) || []
  if (!keyId || !signature) return undefined
  const encoded = line.slice(ENVELOPE_PREFIX.length, end)
  const payload = Buffer.from(encoded, 'base64')
  return payload.toString('base64') === encoded
    ? { payload, keyId, signature: Buffer.from(signature, 'base64') }
    : undefined
}

/** Verifies on Node's thread pool, so that signatures can be checked concurrently. */
export function isSignedBy({ payload, signature }: Envelope, key: KeyObject): Promise<boolean> {
  return new Promise((resolve) =>
    verify(null, encodePae(payload), key, signature, (error, valid) => resolve(!error && valid)),
  )
}
