// What the benchmarks in a browser share.

/** A line with the name, and the least, median and greatest value. */
export function print(name, values) {
  const sorted = values.map(Math.round).sort((a, b) => a - b);
  console.log(name, sorted[0], sorted[sorted.length >> 1], sorted.at(-1));
}

/** In the page: `shown(check)` gives the page's time after the first frame for which it holds. */
export function addTimer() {
  window.shown = (check) => new Promise((resolve) => {
    const look = () => (check() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });
}
