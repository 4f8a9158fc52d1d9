// `npm run tarballs`: packs every published package, already built, into dist/tarballs/.
import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { getPackageDir, listPublishedPackages, REPO_ROOT } from '@dsh-belay/testkit'

const destination = join(REPO_ROOT, 'dist', 'tarballs')
rmSync(destination, { recursive: true, force: true })
for (const name of listPublishedPackages()) {
  const args = ['pack', '--config.ignore-scripts=true', '--pack-destination', destination]
  execFileSync('pnpm', args, { cwd: getPackageDir(name), encoding: 'utf8' })
}
for (const tarball of readdirSync(destination)) console.log(join('dist', 'tarballs', tarball))
