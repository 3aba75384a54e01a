// Knows which parts of a plot are taken, so that labels can find room. No DOM.

/** @import { Pixel } from './pen.js' */
/** @typedef {{left: number, right: number, top: number, bottom: number}} Area */
/** @typedef {{centre: Pixel, width: number, height: number, angle?: number}} Box */

const CELL = 3; // pixels
const LINE = 1;
const SOLID = 255;

/** Calls `visit` with points that cover a box, until it says to stop. @param {Box} box @param {(x: number, y: number) => boolean | void} visit */
function cover({ centre, width, height, angle = 0 }, visit) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [columns, rows] = [width, height].map((length) => Math.ceil((length * (angle ? 1.5 : 1)) / CELL) || 1);
  for (let column = 0; column <= columns; column++) {
    for (let row = 0; row <= rows; row++) {
      const along = (column / columns - 0.5) * width;
      const across = (row / rows - 0.5) * height;
      if (visit(centre[0] + along * cos - across * sin, centre[1] + along * sin + across * cos)) return;
    }
  }
}

/** The part of a segment that lies in the area, if any. @param {Pixel} from @param {Pixel} to @param {Area} area */
export function clipSegment(from, to, area) {
  let [start, end] = [0, 1];
  for (const [axis, low, high] of [[0, area.left, area.right], [1, area.top, area.bottom]]) {
    const change = to[axis] - from[axis];
    const crossings = [(low - from[axis]) / change, (high - from[axis]) / change];
    if (change === 0 && (from[axis] < low || from[axis] > high)) return undefined;
    if (change === 0) continue;
    start = Math.max(start, Math.min(...crossings));
    end = Math.min(end, Math.max(...crossings));
  }
  return start < end ? [between(from, to, start), between(from, to, end)] : undefined;
}

/** @param {Pixel} from @param {Pixel} to @param {number} share @returns {Pixel} */
export const between = (from, to, share) => [
  from[0] + (to[0] - from[0]) * share,
  from[1] + (to[1] - from[1]) * share,
];

export class Space {
  /** @param {Area} area */
  constructor(area) {
    this.area = area;
    this.columns = Math.ceil(area.right / CELL) + 1;
    this.cells = new Uint8Array(this.columns * (Math.ceil(area.bottom / CELL) + 1));
  }

  /** -1 outside the area. @param {number} x @param {number} y */
  #cellAt(x, y) {
    const { left, right, top, bottom } = this.area;
    if (!(x >= left && x <= right && y >= top && y <= bottom)) return -1;
    return Math.floor(y / CELL) * this.columns + Math.floor(x / CELL);
  }

  /** @param {Box} box @param {number} [weight] */
  take(box, weight = SOLID) {
    cover(box, (x, y) => {
      const cell = this.#cellAt(x, y);
      if (cell >= 0) this.cells[cell] = Math.max(this.cells[cell], weight);
    });
  }

  /** A label may cross a line, but would rather not. @param {Pixel} from @param {Pixel} to */
  takeLine(from, to) {
    this.take(lineBox(from, to), LINE);
  }

  /** How much of the box lines cross, from 0 to 1; Infinity if it has no room. @param {Box} box */
  cost(box) {
    let [sum, samples] = [0, 0];
    cover(box, (x, y) => {
      const weight = this.cells[this.#cellAt(x, y)] ?? SOLID;
      sum += weight === SOLID ? Infinity : weight;
      samples++;
      return weight === SOLID;
    });
    return sum / samples;
  }

  /**
   * Takes and returns the cheapest candidate that has room.
   * @template {Box & {penalty: number}} T @param {T[]} candidates
   */
  place(candidates) {
    let [best, least] = [/** @type {T | undefined} */ (undefined), Infinity];
    for (const candidate of [...candidates].sort((a, b) => a.penalty - b.penalty)) {
      if (candidate.penalty >= least) break;
      const cost = this.cost(candidate) + candidate.penalty;
      if (cost < least) [best, least] = [candidate, cost];
    }
    if (best) this.take({ ...best, width: best.width + 4 });
    return best;
  }
}

/** @param {Pixel} from @param {Pixel} to @returns {Box} */
export function lineBox(from, to) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  return { centre: between(from, to, 0.5), width: Math.hypot(dx, dy), height: 0, angle: Math.atan2(dy, dx) };
}
