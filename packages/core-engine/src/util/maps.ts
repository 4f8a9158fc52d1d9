interface KeyValueMap<Key, Value> {
  has(key: Key): boolean
  get(key: Key): Value | undefined
  set(key: Key, value: Value): unknown
}

/** `Map.prototype.getOrInsertComputed`, which DSH Desktop's Node 24 lacks. Accepts a `WeakMap` too. */
export function getOrCreate<Key, Value>(
  map: KeyValueMap<Key, Value>,
  key: NoInfer<Key>,
  create: (key: NoInfer<Key>) => NoInfer<Value>,
): Value {
  if (!map.has(key)) map.set(key, create(key))
  return map.get(key) as Value
}
