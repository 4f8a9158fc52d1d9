/** The subset of the PowerShell AST that determines effects. Variable, type and operator names are lowercase. */
export type Node =
  | { type: 'text'; value: string }
  | { type: 'template'; parts: Node[] }
  | { type: 'variable'; name: string }
  | { type: 'list'; items: Node[] }
  | { type: 'table'; entries: [key: Node, value: Node][] }
  | Block
  /** `( )`, `$( )` and `@( )`. */
  | { type: 'group'; body: Node[] }
  | { type: 'type'; name: string }
  | { type: 'cast'; name: string; value: Node }
  /** A property, or with `args` a method call. */
  | { type: 'member'; owner: Node; name: Node; args?: Node[] }
  | { type: 'index'; owner: Node; index: Node }
  | { type: 'operation'; operator: string; operands: Node[] }
  | { type: 'assign'; target: Node; operator: string; value: Node }
  | Command
  | { type: 'pipeline'; stages: PipelineStage[] }
  /** Pipelines joined by `&&` and `||`. */
  | { type: 'chain'; links: Node[]; operators: string[] }
  /** `if`, `switch`, `try` and the conditional loops: each of `parts` is conditionally executed. */
  | { type: 'branches'; parts: Node[]; isLoop: boolean }
  | { type: 'foreach'; variable: string; source: Node; body: Block }
  | { type: 'function'; name: string; body: Block }

export interface Block {
  type: 'block'
  parameters: Parameter[]
  body: Node[]
}

export interface Parameter {
  name: string
  isSwitch: boolean
  defaultValue?: Node
}

export interface Command {
  type: 'command'
  name: Node
  args: Argument[]
}

export type Argument =
  | Node
  /** `-Name` or `-Name:value`. `name` preserves case, because native programs are case-sensitive. */
  | { type: 'parameter'; name: string; value?: Node }
  | { type: 'splat'; name: string }

export interface PipelineStage {
  node: Node
  redirects: Redirect[]
}

export interface Redirect {
  append: boolean
  /** Whether the success stream is redirected, and not only errors or warnings. */
  redirectsStdout: boolean
  target: Node
}
