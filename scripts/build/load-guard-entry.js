// Every package builds its own copy of the load guard, so that it starts even when core-engine is missing.
export { apply, name } from '../../packages/core-engine/src/hosts/dsh/load-guard/index.ts'
