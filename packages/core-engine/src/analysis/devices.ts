/** Paths under /dev and /proc, which are not files. */

const SINK =
  /^\/dev\/(?:null|zero|full|u?random|std(?:in|out|err)|tty\w*|console|kmsg|clipboard|(?:fd|pts)\/\d+)$|^\/proc\/self\/fd\/\d+$/
const STDIN = /^(?:-|\/dev\/stdin|\/dev\/fd\/0|\/proc\/self\/fd\/0)$/

/** Whether a write to `path` persists no data. */
export const isSink = (path: string) => SINK.test(path)
export const isStdin = (path: string) => STDIN.test(path)
export const isDevice = (path: string) => path.startsWith('/dev/') && !/^\/dev\/(?:shm|mqueue)(?:\/|$)/.test(path)

/** Returns `host:port` for bash's `/dev/tcp/host/port`. */
export function parseSocketAddress(path: string): string | undefined {
  return /^\/dev\/(?:tcp|udp)\/(.+)/.exec(path)?.[1]?.replace('/', ':')
}
