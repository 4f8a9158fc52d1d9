/** Returns an empty object if `json` is invalid, as a model's arguments may be. */
export function parseJsonObject(json: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(json) }
  } catch {
    return {}
  }
}
