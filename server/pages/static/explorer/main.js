import "./ask/ask.js";
import "./details/details.js";
import "./frame/finder.js";
import "./frame/session.js";
import "./frame/tabs.js";
import "./notes/ingest.js";
import "./notes/notes.js";
import "./stage/stage.js";
