import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * A Chat Completions API on loopback. Give its `settings` to `startServer`.
 *
 *     model.script(calls("search", { query: "Ada" }), says("At Lumen Works [F1]."));
 *
 * Each request takes the next turn of the script, or `otherwise` once that has run out. `requests` has their bodies.
 */
export async function startModel() {
  const turns = [];
  const model = { requests: [], otherwise: refuses(400, "The script has run out."), script: (...more) => void turns.push(...more) };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    model.requests.push(body);
    (turns.shift() ?? model.otherwise)(response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  model.settings = { ENGINE: "openai", MODEL: "scripted", MODEL_URL: url, MODEL_KEY: "scripted-key", MODEL_RETRIES: "0" };
  model.stop = () => {
    server.close();
    server.closeAllConnections();
  };
  return model;
}

/** Replies with these words. */
export const says = (content) => (response) => finish(response, { content }, "stop");

/** Replies to an ingest with what it read, such as `{ facts: [{ subject, relation, object, fact, quote }] }`. */
export const reads = (reading) => says(JSON.stringify({ entities: [], facts: [], ...reading }));

/** Calls a tool. */
export const calls = (name, input) => (response) => {
  const call = { index: 0, id: randomUUID(), type: "function", function: { name, arguments: JSON.stringify(input) } };
  finish(response, { tool_calls: [call] }, "tool_calls");
};

/** Fails with this status. A job fails for good on 400 or 401, and waits out 429 or 503. */
export const refuses = (status, message = "Scripted.") => (response) => {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
};

/**
 * Sends these first words, if any, and then nothing. The turn's `reached` resolves once it is asked for, and `dropped`
 * once its connection has closed. `release(turn)` lets another turn finish the reply.
 */
export function hangs(content) {
  let reach;
  const asked = new Promise((resolve) => (reach = resolve));
  const turn = (response) => {
    if (content) send(response, { content });
    reach(response);
  };
  return Object.assign(turn, {
    reached: asked.then(() => {}),
    dropped: asked.then((response) => once(response, "close")),
    release: (next) => asked.then(next),
  });
}

function send(response, delta, reason = null) {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`);
}

function finish(response, delta, reason) {
  send(response, delta);
  send(response, {}, reason);
  response.end("data: [DONE]\n\n");
}
