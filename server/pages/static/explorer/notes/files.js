/** Sends files one after another, and asks what the server will not guess about them. */
import { mutate, request } from "../api.js";
import { isNoLater } from "../dates.js";
import { element, errorBox } from "../dom.js";
import { inScope, view, whenCleared } from "../state.js";
import { Outcome, SENT } from "./outcome.js";
import { refreshNow } from "./queue.js";

/** @typedef {{validAt?: string | null, speaker?: string | null, dayFirst?: boolean, encoding?: string}} FileOptions */

const BEFORE = `
  query BeforeSending($group: String!) {
    serverInfo { maxBodyBytes }
    episodicNodes(groupIds: [$group], orderBy: {field: CREATED_AT, descending: true}, first: 1) { nodes { createdAt } }
  }`;
const INGEST_FILE = `mutation IngestFile($group: String!, $file: FileInput!) { ingestFile(groupId: $group, file: $file, wait: false) { ${SENT} } }`;

// Room for the request's query and other fields.
const ENVELOPE_BYTES = 2000;
const ENCODINGS = {
  cp1252: "Western European (Windows)",
  cp1250: "Central European (Windows)",
  cp1251: "Cyrillic (Windows)",
  cp1253: "Greek (Windows)",
  cp1254: "Turkish (Windows)",
  cp1255: "Hebrew (Windows)",
  cp1256: "Arabic (Windows)",
  mac_roman: "Western European (Mac)",
  cp932: "Japanese (Shift JIS)",
  gb18030: "Simplified Chinese (GB 18030)",
  cp950: "Traditional Chinese (Big5)",
  cp949: "Korean (Windows)",
  "utf-16-le": "UTF-16 with no byte-order mark",
};

let line = Promise.resolve();
let waiting = 0;

export const isUploading = () => waiting > 0;

/** @param {import("./dropping.js").Dropped} dropped @param {FileOptions} options */
export function upload({ file, isFolder }, options) {
  const outcome = new Outcome(file.name);
  if (isFolder) outcome.say(errorBox("This is a folder. Drop the files that are in it, or a .zip of it."));
  else enqueue(file, options, outcome);
  return outcome;
}

/** @param {File} file @param {FileOptions} options @param {Outcome} outcome */
function enqueue(file, options, outcome) {
  const progress = (/** @type {string} */ text) => outcome.say(element("p", { className: "hint" }, text));
  progress("Waiting to be sent…");
  waiting++;
  line = line.then(async () => {
    try {
      progress(`Sending ${sizeText(file.size)}…`);
      outcome.follow(await send(file, options));
      refreshNow();
    } catch (error) {
      outcome.say(refusal(file, error, (more) => enqueue(file, { ...options, ...more }, outcome)));
    }
    waiting--;
  });
}

/** @param {File} file @param {FileOptions} options */
async function send(file, options) {
  /** @type {{serverInfo: {maxBodyBytes: number}, episodicNodes: {nodes: {createdAt: string}[]}}} */
  const { serverInfo, episodicNodes } = await request(BEFORE, { group: view.group });
  const most = Math.max(Math.floor(((serverInfo.maxBodyBytes - ENVELOPE_BYTES) * 3) / 4), 0);
  if (file.size > most)
    throw new RangeError(
      `It is too large: ${sizeText(file.size)}, and this server takes ${sizeText(most)}. Split it, or use \`everwas import\`.`,
    );
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const input = { name: file.name, base64: await inScope(base64Of(file)), timeZone, ...options };
  /** @type {{ingestFile: import("./outcome.js").Sent}} */
  const { ingestFile } = await mutate(INGEST_FILE, { group: view.group, file: input });
  const [latest] = episodicNodes.nodes;
  const known = ingestFile.jobs.filter(({ episode }) => latest && isNoLater(episode.createdAt, latest.createdAt));
  return { ...ingestFile, alreadyStored: new Set(known.map(({ episode }) => episode.uuid)).size };
}

/** @param {File} file @returns {Promise<string>} */
const base64Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,?/, ""));
    reader.onerror = () => reject(new Error("The browser could not read it. It may have been moved or changed. Choose it again."));
    reader.readAsDataURL(file);
  });

/** @param {number} bytes */
function sizeText(bytes) {
  const [size, unit] = bytes < 1024 ? [1, "bytes"] : bytes < 2 ** 20 ? [1024, "KB"] : [2 ** 20, "MB"];
  return `${(bytes / size).toLocaleString("en", { maximumFractionDigits: 1 })} ${unit}`;
}

/**
 * The server's reason. Where it advises a field of the API, the page has controls that send the file again with it.
 * @param {File} file @param {unknown} error @param {(more: FileOptions) => void} resend
 */
function refusal(file, error, resend) {
  const { message, code } = Object(error);
  const reason = message.startsWith(`${file.name}: `) ? message.slice(file.name.length + 2) : message;
  const again = (/** @type {string} */ label, /** @type {() => FileOptions} */ more) =>
    element("button", { type: "button", onclick: () => resend(more()) }, label);
  const asking = (/** @type {RegExp} */ advice, /** @type {HTMLElement[]} */ ...controls) => [
    errorBox(reason.replace(advice, "")),
    element("div", { className: "buttons" }, controls),
  ];
  if (/ Add dayFirst: /.test(reason))
    return asking(
      / Add dayFirst: .*/g,
      again("Day comes first", () => ({ dayFirst: true })),
      again("Month comes first", () => ({ dayFirst: false })),
    );
  if (/ as in encoding: /.test(reason) && !/^(image|audio|video)\//.test(file.type)) {
    const choices = Object.entries(ENCODINGS).map(([value, label]) => element("option", { value }, label));
    const encoding = element("select", { ariaLabel: `Encoding of ${file.name}` }, choices);
    return asking(
      /, as in encoding: [\w-]+/g,
      encoding,
      again("Read it so", () => ({ encoding: encoding.value })),
    );
  }
  if (/ as in encoding: /.test(reason)) return errorBox("Pictures, sound and video cannot be read. Send a document, a text or a chat.");
  const isAboutTheFile = error instanceof RangeError || code === "BAD_USER_INPUT";
  return errorBox(reason.replace("Use upsertTriples, or ", "Use "), isAboutTheFile ? undefined : () => resend({}));
}

whenCleared(() => {
  line = Promise.resolve();
  waiting = 0;
});
