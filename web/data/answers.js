// Remembers the answers that one load used, so that the next asks only for what has changed.

export class Answers {
  /** @type {Map<string, Promise<any>>} */
  #previous = new Map();
  /** @type {Map<string, Promise<any>>} */
  #current = new Map();

  /** Forgets what the last load did not use. */
  beginLoad() {
    this.#previous = this.#current;
    this.#current = new Map();
  }

  /**
   * @template T
   * @param {unknown[]} dependencies all that the answer depends on @param {() => Promise<T>} ask
   * @returns {Promise<T>}
   */
  get(dependencies, ask) {
    const key = JSON.stringify(dependencies);
    const answer = this.#current.get(key) ?? this.#previous.get(key) ?? ask();
    this.#current.set(key, answer);
    answer.catch(() => [this.#current, this.#previous].forEach((kept) => kept.delete(key)));
    return answer;
  }
}
