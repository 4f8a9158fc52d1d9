import { createPublicKey } from 'node:crypto'
import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { verifyDelivery } from '../src/delivery/verify.ts'
import released from './deliveries-0.1.0.json' with { type: 'json' }

// Belay 0.1.0 wrote the files in deliveries-0.1.0.json. Never regenerate them.
it.each(Object.entries(released.deliveries))(
  'verifyDelivery accepts a %s delivery of 0.1.0',
  async (verdict, files) => {
    const { state } = await verifyDelivery(scratchDir(files).dir, createPublicKey(released.publicKey))

    expect(state.outcome.verdict).toBe(verdict)
  },
)
