/**
 * The reasons that replaying a log derives. A delivery's `summary.html` includes them and is compared byte for byte, so
 * they are a released format: change no text, and use no shared formatting helper here.
 */

const groupDigits = (count: number) => String(count).replace(/\B(?=(?:\d{3})+$)/g, ',')

export const VERDICT_REASONS = {
  notTested: 'the verifier has not run the tests',
  untestedPatches: 'there are patches that the verifier has not tested',
  escapingPath: (path: string) => `${path} escapes the workspace`,
  frozenPath: (path: string) => `${path} belongs to the frozen tests`,
  unwritablePath: (path: string, writable: readonly string[]) =>
    `${path} is outside the writable paths (${writable.join(', ')})`,
  pastDeadline: (deadline: number) => `the deadline passed at ${new Date(deadline).toISOString()}`,
  tooManyPatches: (limit: number) => `the work order allows only ${limit} patches`,
  tooManyBytes: (bytes: number, limit: number) =>
    `the patch has ${groupDigits(bytes)} byte${bytes === 1 ? '' : 's'}, and the limit is ${limit}`,
  tooManyPaths: (pathCount: number, limit: number) => `the patch touches ${pathCount} paths, and the limit is ${limit}`,
}
