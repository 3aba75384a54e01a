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

  /** @returns {Promise<{machines: Machine[], problems: Problem[], revision?: string}>} */
  machines = () => this.call('GET', 'machines');

  /** @param {Query} query @returns {Promise<{runs: Run[], total: number}>} */
  runs = (query) => this.call('GET', 'runs', query);

  /** @param {string} machine @param {string} run @returns {Promise<Run>} */
  removeRun = (machine, run) => this.call('DELETE', 'run', { machine, run });

  /** @param {Query} query @returns {Promise<RunPoints>} */
  points = (query) => this.call('GET', 'points', query);

  /** @param {Query} query @returns {Promise<Breakdown>} */
  breakdown = (query) => this.call('GET', 'breakdown', query);

  /** @param {Query} query @returns {Promise<Callers>} */
  callers = (query) => this.call('GET', 'callers', query);

  /** @param {Query} query @returns {Promise<Listing>} */
  listing = (query) => this.call('GET', 'listing', query);

  /** @param {Query} query @returns {Promise<Timeline>} */
  timeline = (query) => this.call('GET', 'timeline', query);

  /** @param {Query} query @returns {Promise<Comparison>} */
  comparison = (query) => this.call('GET', 'comparison', query);

  /** @param {Query} query @returns {Promise<Scaling>} */
  scaling = (query) => this.call('GET', 'scaling', query);

  /** @returns {Promise<Trace>} */
  trace = () => this.call('GET', 'paraver');

  /** @param {Query} query @returns {Promise<BurstPlot>} */
  tracePlot = (query) => this.call('GET', 'paraver/plot', query);

  /** @param {Query} query @returns {Promise<BurstTimeline>} */
  traceTimeline = (query) => this.call('GET', 'paraver/timeline', query);

  /** @param {number} burst @returns {Promise<Burst>} */
  traceBurst = (burst) => this.call('GET', 'paraver/burst', { burst });

  /** @param {Query} query @returns {Promise<TraceRoof>} */
  traceRoof = (query) => this.call('GET', 'paraver/roof', query);

  /** @param {Query} query @returns {Promise<{files: string[], warnings: string[]}>} */
  exportTrace = (query) => this.call('POST', 'paraver/export', query);

  /** @returns {Promise<Record<string, unknown>>} */
  settings = () => this.call('GET', 'settings');

  /** @param {Partial<Settings>} changes */
  saveSettings = (changes) => this.call('PATCH', 'settings', {}, JSON.stringify(changes));

  /**
   * @param {string} machine @param {File} file
   * @returns {Promise<{added: number, duplicates: number, newest_run?: string, problems: Problem[]}>}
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
 * @param {Source} source with the token of the address
 */
export async function connect(source) {
  const remembered = sessionStorage.getItem(TOKEN_KEY);
  let about = await source.about();
  if (!about.is_owner && remembered) {
    source.token = remembered;
    about = await source.about();
  }
  if (about.is_owner) sessionStorage.setItem(TOKEN_KEY, source.token);
  else source.token = about.read_only_token;
  const url = new URL(location.href);
  url.searchParams.set('token', about.read_only_token);
  history.replaceState(null, '', url);
  return about;
}
