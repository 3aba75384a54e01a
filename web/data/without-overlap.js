// Keeps loads from overlapping, so that an old answer never replaces a newer one.

/**
 * A function that starts `load`. Calls that come meanwhile return at once, and are followed by one more load.
 * @param {() => Promise<void>} load must not fail @param {() => void} [onIdle] called when none is left
 */
export function withoutOverlap(load, onIdle) {
  let [isLoading, isStale] = [false, false];
  return async () => {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale) {
      isStale = false;
      await load();
    }
    isLoading = false;
    onIdle?.();
  };
}
