import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Home, registerCleanup } from '@dsh-belay/testkit'

export const MOUNT_UNAVAILABLE_MESSAGE = 'Mounting a tmpfs needs Linux and root, or `unshare --map-root-user --mount`.'

export interface SmallDisk {
  fill(): void
  free(): void
  setWritable(writable: boolean): void
}

/** Mounts a tmpfs as the data directory of `home`. Returns `undefined` if mounting is not permitted. */
export function mountSmallDisk(home: Home): SmallDisk | undefined {
  const directory = join(home.dshHome, 'belay')
  const fillerPath = join(directory, 'ballast')
  mkdirSync(directory, { recursive: true })
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=64m,mode=700', 'tmpfs', directory]).status !== 0) return undefined
  registerCleanup(() => execFileSync('umount', ['--lazy', directory]))
  return {
    fill() {
      const { bavail, bsize } = statfsSync(directory)
      try {
        writeFileSync(fillerPath, Buffer.alloc((bavail + 1) * bsize))
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error
      }
    },
    free: () => rmSync(fillerPath),
    setWritable: (writable) => void execFileSync('mount', ['-o', `remount,${writable ? 'rw' : 'ro'}`, directory]),
  }
}
