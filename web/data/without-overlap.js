// Keeps loads from overlapping, so that an old answer never replaces a newer one.

/**
 * A function that starts `load`. Calls that come meanwhile are followed by one more load. Each
 * call's promise waits for the last, so that a caller in a loop cannot keep it busy for ever.
 * @param {() => Promise<void>} load must not fail @param {() => void} [onIdle] called when none is left
 */
export function withoutOverlap(load, onIdle) {
  let isStale = false;
  /** @type {Promise<void> | undefined} */
  let loading;
  const loadAll = async () => {
    // A load that asks for another must find `loading` set.
    await undefined;
    while (isStale) {
      isStale = false;
      await load();
    }
    loading = undefined;
    onIdle?.();
  };
  return () => {
    isStale = true;
    return (loading ??= loadAll());
  };
}
