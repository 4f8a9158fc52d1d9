// The subset of zod that Belay uses. It is bundled into this package, because zod has about a hundred modules to load.
export type * from 'zod'
export {
  array,
  base64,
  boolean,
  coerce,
  discriminatedUnion,
  enum,
  int,
  iso,
  literal,
  number,
  object,
  preprocess,
  prettifyError,
  record,
  strictObject,
  string,
  tuple,
  union,
  unknown,
  url,
  uuid,
  ZodError,
} from 'zod'
export { toDotPath } from 'zod/v4/core'
