import { scratchHome } from '@dsh-belay/testkit'
import { it } from 'vitest'
import { runCrashTrial } from '../soak/crash-trial.ts'
import { runDiskFailureTrial } from '../soak/disk-failure-trial.ts'
import { runEnduranceTrial } from '../soak/endurance-trial.ts'
import { MOUNT_UNAVAILABLE_MESSAGE, mountSmallDisk } from '../soak/small-disk.ts'

// Short versions of the `npm run soak` trials. Their assertions are in scripts/soak.
const seed = 'short'

it('passes all soak assertions while two hosts share a home', () => runEnduranceTrial({ seed, sessions: 2, turns: 2 }))

it('loses no data after SIGKILL', () => runCrashTrial({ seed, kills: 1 }))

it('fails closed, allows reads and recovers when the data directory is full or read-only', async (test) => {
  const home = scratchHome()
  const disk = mountSmallDisk(home)
  test.skip(!disk, MOUNT_UNAVAILABLE_MESSAGE)
  await runDiskFailureTrial({ seed, turns: 1 }, home, disk)
})
