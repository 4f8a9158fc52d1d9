const toNamePattern = (list: string) =>
  list.trim().split(/\s+/).join('|').replaceAll('.', '\\.').replaceAll('*', '[^/]*')

const OUTPUT_DIRECTORY_NAMES = toNamePattern(`
  node_modules bower_components .pnpm-store .npm dist build out target coverage .nyc_output storybook-static _site
  .next .nuxt .output .svelte-kit .astro .angular .docusaurus .expo .vite .turbo .nx .cache .parcel-cache .sass-cache
  __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .tox .nox .venv venv .eggs
  *.egg-info htmlcov .gradle CMakeFiles cmake-build-* bazel-* _build dist-newstyle .stack-work .build DerivedData Pods
  .dart_tool .terraform .lake zig-out .zig-cache playwright-report test-results`)
const OUTPUT_FILE_NAMES = toNamePattern(`
  *.pyc *.pyo *.o *.class *.tsbuildinfo .eslintcache .stylelintcache .coverage CMakeCache.txt .DS_Store Thumbs.db
  npm-debug.log yarn-error.log`)
/** Names that are also used for source files, so they count as build output only if git ignores them. */
const AMBIGUOUS_NAMES = toNamePattern(`
  bin obj lib types vendor deps logs log generated gen dist-* build-* Debug Release .yarn *.log *.map
  *.d.ts *.min.js *.min.css *.so *.a *.d *.dll *.dylib *.exe *.obj *.pdb *.jar *.war *.whl *.tgz *.tmp *.pid *.aux`)

const BUILD_OUTPUT_PATTERN = new RegExp(`(?:^|/)(?:(?:${OUTPUT_DIRECTORY_NAMES})(?:/|$)|(?:${OUTPUT_FILE_NAMES})$)`)
const AMBIGUOUS_NAME_PATTERN = new RegExp(`(?:^|/)(?:${AMBIGUOUS_NAMES})(?:/|$)`)

/** Whether `relativePath`, a project-relative path or glob, or one of its ancestors has a build output name. */
export function isBuildOutputName(relativePath: string): boolean {
  return BUILD_OUTPUT_PATTERN.test(relativePath)
}

/** Whether `relativePath` is build output, provided that git ignores it. */
export function isBuildOutputIfIgnored(relativePath: string): boolean {
  return BUILD_OUTPUT_PATTERN.test(relativePath) || AMBIGUOUS_NAME_PATTERN.test(relativePath)
}
