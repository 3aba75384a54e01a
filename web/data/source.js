// The only module that talks to carmd. Whatever has these methods can stand in for it.

const TOKEN_KEY = 'carm-owner-token';
const READ_TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 when carmd did not answer */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Source {
  /** @param {string} token */
  constructor(token) {
    this.token = token;
  }

  /**
   * @param {string} method @param {string} route @param {Query} [query] @param {BodyInit} [body]
   * @returns {Promise<any>}
   */
  async call(method, route, query = {}, body = undefined) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
    let response, answer;
    try {
      response = await fetch(`api/v1/${route}?${search}`, {
        method,
        body,
        headers: { Authorization: `Bearer ${this.token}` },
        signal: method === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined,
      });
      answer = await response.json();
    } catch {
      throw new ApiError('carmd does not answer; start it again with carm gui', 0);
    }
    if (!response.ok) throw new ApiError(answer.error, response.status);
    return answer;
  }

  /** @returns {Promise<About>} */
  about = () => this.call('GET', 'about');

  /** @returns {Promise<{live: Run[], revision: string}>} */
  status = () => this.call('GET', 'status');

  /** @returns {Promise<{machines: Machine[], problems: Problem[]}>} */
  machines = () => this.call('GET', 'machines');

  /** @param {Query} query @returns {Promise<{runs: Run[], total: number}>} */
  runs = (query) => this.call('GET', 'runs', query);

  /** @param {Query} query @returns {Promise<RunPoints>} */
  points = (query) => this.call('GET', 'points', query);

  /** @param {Query} query @returns {Promise<Breakdown>} */
  breakdown = (query) => this.call('GET', 'breakdown', query);

  /** @param {Query} query @returns {Promise<Timeline>} */
  timeline = (query) => this.call('GET', 'timeline', query);

  /** @returns {Promise<Record<string, unknown>>} */
  settings = () => this.call('GET', 'settings');

  /** @param {Partial<Settings>} changes */
  saveSettings = (changes) => this.call('PATCH', 'settings', {}, JSON.stringify(changes));

  /**
   * @param {string} machine @param {File} file
   * @returns {Promise<{added: number, duplicates: number, problems: Problem[]}>}
   */
  importFile = (machine, file) => this.call('POST', 'import', { machine, file: file.name }, file);

  /** @param {Query} query @returns {Promise<Job>} */
  job = (query) => this.call('GET', 'job', query);

  /** @param {string} kind @param {object} order @returns {Promise<Job>} */
  startJob = (kind, order) => this.call('POST', 'job', { kind }, JSON.stringify(order));

  /** @param {string} kind */
  cancelJob = (kind) => this.call('DELETE', 'job', { kind });
}

/**
 * Moves the owner's token into the tab's storage, and leaves the read-only one in the address bar,
 * so that neither a copied address nor a screenshot gives away the right to run programs.
 */
export async function connect() {
  const url = new URL(location.href);
  const source = new Source(url.searchParams.get('token') ?? '');
  const remembered = sessionStorage.getItem(TOKEN_KEY);
  let about = await source.about();
  if (!about.is_owner && remembered) {
    source.token = remembered;
    about = await source.about();
  }
  if (about.is_owner) sessionStorage.setItem(TOKEN_KEY, source.token);
  else source.token = about.read_only_token;
  url.searchParams.set('token', about.read_only_token);
  history.replaceState(null, '', url);
  return { source, about };
}
