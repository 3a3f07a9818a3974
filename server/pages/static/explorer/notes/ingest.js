// @ts-nocheck
import { request, subscribe } from "../api.js";
import { STEP, StepList } from "../ask/steps.js";
import { byId, element, errorBox, fill } from "../dom.js";
import { factRows, section } from "../parts.js";
import { FACT } from "../records.js";
import { opened, scene } from "../stage/scene.js";
import { show, showGroup, view, whenChanged } from "../state.js";

const INGEST = `
  mutation Ingest($group: String!, $episode: EpisodeInput!) {
    ingest(groupId: $group, episodes: [$episode], wait: false) { jobs { uuid } }
  }`;

const PROGRESS = `
  subscription Progress($uuid: ID!) {
    ingestProgress(jobUuid: $uuid, withDelays: true) {
      __typename
      ${STEP}
      ... on JobDelay { reason { message } nextAttemptAt }
      ... on IngestJob { summary error { message } edges { ...Fact } invalidated { ...Fact } }
    }
  } ${FACT}`;

const [form, content, group, report] = ["ingest-form", "content", "ingest-group", "job"].map((id) => byId(id));
const fail = (error) => fill(report, errorBox(error));
let stop = () => {};

function showJob({ summary, error, edges, invalidated }, steps) {
  if (error) return fail({ message: `The text is stored, but no facts were taken from it. ${error.message}` });
  const parts = [
    element("p", {}, summary ?? "Stored."),
    section("Facts", factRows(edges)),
    section(
      "Ended",
      factRows(invalidated, () => false),
    ),
  ];
  fill(report, element("div", { className: "verdict" }, parts));
  steps.rest(edges.flatMap((fact) => [fact.uuid, fact.source.uuid, fact.target.uuid]));
  if (!scene.whole) show(opened(...new Set(edges.map((fact) => fact.source.uuid))));
}

function showDelay({ reason, nextAttemptAt }) {
  const next = new Date(nextAttemptAt).toLocaleTimeString();
  fill(
    report,
    element("p", { className: "hint" }, `The text is stored, and waits to be read. ${reason.message} The next attempt is at ${next}.`),
  );
}

async function send() {
  const episode = { content: content.value, validAt: byId("said-on").value || null };
  const { ingest } = await request(INGEST, { group: group.value, episode });
  content.value = "";
  if (group.value !== view.group) showGroup(group.value);
  const steps = new StepList(byId("ingest-steps"));
  const handlers = { ReasoningStep: (step) => steps.add(step), JobDelay: showDelay, IngestJob: (job) => showJob(job, steps) };
  stop = subscribe(
    PROGRESS,
    { uuid: ingest.jobs[0].uuid },
    {
      next: ({ ingestProgress: event }) => handlers[event.__typename](event),
      error: fail,
    },
  );
}

form.onsubmit = async (event) => {
  event.preventDefault();
  stop();
  fill(report, element("p", { className: "hint" }, "Reading…"));
  event.submitter.disabled = true;
  await send().catch(fail);
  event.submitter.disabled = false;
};

const followGroup = () => (group.value = view.group ?? "notes");
whenChanged(["group"], followGroup);
followGroup();
