// Turns a program's output into the lines that a terminal would show. No DOM.

/**
 * @typedef {{text: string, look: string}} Piece `look` has its classes, with spaces between them
 * @typedef {{characters: string[], looks: string[], pieces?: Piece[]}} Line
 */

const LINES_KEPT = 3000;
/** A longer line wraps, so that one update never has to redraw much. */
const COLUMNS_MAX = 2000;
/** How far a program can move the cursor. */
const SCREEN = { rows: 24, columns: 120 };
const UNFINISHED_MAX = 4096;
const HUES = ['grey', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'grey'];

/* eslint-disable no-control-regex */
const TOKEN = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[^]/gu;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/* eslint-enable no-control-regex */

/** The page has one shade of each hue, which can be read in its theme. @param {number[]} channels red, green and blue */
function nearestHue(channels) {
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  return HUES[channels.reduce((bits, channel, i) => bits + (channel > (least + most) / 2 ? 2 ** i : 0), 0)];
}

/** @param {number} index among a terminal's 256 colours */
function indexedHue(index) {
  if (index < 16) return HUES[index % 8];
  return index < 232 ? nearestHue([36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6)) : HUES[0];
}

export class Terminal {
  /** @type {Line[]} */
  #lines = [{ characters: [], looks: [] }];
  #row = 0;
  #column = 0;
  #style = { hue: '', isBold: false };
  /** The start of a sequence whose end has not come yet. */
  #unfinished = '';
  hasDropped = false;

  /** @param {string} output */
  write(output) {
    const text = this.#unfinished + output;
    this.#unfinished = UNFINISHED.exec(text.slice(-UNFINISHED_MAX))?.[0] ?? '';
    for (const [token, parameters, command] of text.slice(0, text.length - this.#unfinished.length).matchAll(TOKEN)) {
      if (command) this.#obey(command, parameters);
      else this.#type(token);
    }
    const dropped = this.#lines.splice(0, Math.max(this.#lines.length - LINES_KEPT, 0)).length;
    this.#row = Math.max(this.#row - dropped, 0);
    this.hasDropped ||= dropped > 0;
  }

  /** All the text, with line breaks, in as few pieces as its looks allow. */
  pieces() {
    /** @type {Piece[]} */
    const all = [];
    this.#lines.forEach((line, row) => {
      line.pieces ??= line.characters.reduce((pieces, text, i) => append(pieces, { text, look: line.looks[i] }), /** @type {Piece[]} */ ([]));
      if (row > 0) append(all, { text: '\n', look: '' });
      for (const piece of line.pieces) append(all, piece);
    });
    return all;
  }

  /** @param {number} row */
  #moveTo(row) {
    this.#row = Math.max(row, this.#lines.length - SCREEN.rows, 0);
    while (this.#lines.length <= this.#row) this.#lines.push({ characters: [], looks: [] });
  }

  /** @param {string} character */
  #type(character) {
    if (character === '\n' || this.#column === COLUMNS_MAX) this.#moveTo(this.#row + 1);
    if (character === '\n' || character === '\r' || this.#column === COLUMNS_MAX) this.#column = 0;
    if (character === '\b') this.#column = Math.max(this.#column - 1, 0);
    if (character !== '\t' && /^\p{Cc}/u.test(character)) return;
    const line = this.#lines[this.#row];
    this.#blank(line, line.characters.length, this.#column);
    line.characters[this.#column] = character;
    line.looks[this.#column++] = [this.#style.hue, this.#style.isBold ? 'bold' : ''].join(' ').trim();
  }

  /** @param {Line} line @param {number} from @param {number} to */
  #blank(line, from, to) {
    for (let column = from; column < to; column++) [line.characters[column], line.looks[column]] = [' ', ''];
    line.pieces = undefined;
  }

  /** @param {number} part 0 from the cursor on, 1 up to it, 2 all */
  #eraseInLine(part) {
    const line = this.#lines[this.#row];
    if (part !== 1) line.characters.splice(part ? 0 : this.#column);
    this.#blank(line, 0, part === 1 ? this.#column + 1 : 0);
  }

  /** @param {string} command @param {string} parameters */
  #obey(command, parameters) {
    if (/[<-?]/.test(parameters)) return;
    const numbers = parameters.split(/[;:]/).map(Number);
    const [rows, columns] = [SCREEN.rows, SCREEN.columns].map((most) => Math.min(numbers[0] || 1, most));
    if (command === 'm') this.#restyle(numbers);
    if (command === 'K') this.#eraseInLine(numbers[0]);
    if (command === 'J' && numbers[0] === 0) {
      this.#eraseInLine(0);
      this.#lines.splice(this.#row + 1);
    }
    if (command === 'A' || command === 'F') this.#moveTo(this.#row - rows);
    if (command === 'B' || command === 'E') this.#moveTo(this.#row + rows);
    if (command === 'C') this.#column = Math.min(this.#column + columns, COLUMNS_MAX);
    if (command === 'D') this.#column = Math.max(this.#column - columns, 0);
    if (command === 'G') this.#column = columns - 1;
    if (command === 'E' || command === 'F') this.#column = 0;
  }

  /** Backgrounds are left out, since they were chosen for another page. @param {number[]} codes */
  #restyle(codes) {
    const style = this.#style;
    while (codes.length) {
      const code = codes.shift() ?? 0;
      if (code === 38 || code === 48) {
        const hue = codes.shift() === 5 ? indexedHue(codes.shift() ?? 0) : nearestHue(codes.splice(0, 3));
        if (code === 38) style.hue = hue;
      }
      if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) style.hue = HUES[code % 10];
      if (code === 0 || code === 39) style.hue = '';
      if (code === 0 || code === 1 || code === 22) style.isBold = code === 1;
    }
  }
}

/** @param {Piece[]} pieces @param {Piece} piece */
function append(pieces, { text, look }) {
  const last = pieces.at(-1);
  if (last?.look === look) last.text += text;
  else pieces.push({ text, look });
  return pieces;
}
