export const LOOPBACK_HOST = String.raw`(?:localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|\[?::1]?)`
const LOOPBACK_PATTERN = new RegExp(String.raw`^(?:\w+://)?(?:[^/@]*@)?${LOOPBACK_HOST}(?:[:/ ]|$)`, 'i')

/** Whether `destination`, a URL or host name, refers to the local machine. */
export function isLoopback(destination: string): boolean {
  return LOOPBACK_PATTERN.test(destination)
}
