const DOUBTFUL_BELOW = 0.5;
const LEAD_IN_SECONDS = 0.2;

const byId = (id) => document.getElementById(id);
const player = byId("player");
let job = null; // the recording on show: its name, its words, its transcript, and how to stop it
let recorder = null;

function say(message, isError = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("error", isError);
}

// Shows a handler's failure on the page. Being replaced by a newer recording is no failure.
const reporting = (handler) => async (...args) => {
  try {
    await handler(...args);
  } catch (error) {
    if (error.name !== "AbortError") say(error.message, true);
  }
};

async function call(path, options = {}) {
  const key = byId("key").value;
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) {
    byId("key-row").hidden = false;
    throw new Error(key ? "That API key is wrong." : "Enter this server's API key.");
  }
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

async function* serverEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let waiting = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const events = (waiting + part.value).split("\n\n");
    waiting = events.pop();
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const clock = (seconds) =>
  new Date(seconds * 1000).toISOString().slice(seconds < 3600 ? 14 : 11, 19);

function playFrom(seconds) {
  player.currentTime = Math.max(0, seconds - LEAD_IN_SECONDS);
  return player.play();
}

function showSegment(segment) {
  const line = element("p", { dir: "auto" });
  for (const word of segment.words) {
    const title = `${clock(word.start)}, confidence ${Math.round(word.confidence * 100)}%`;
    const node = element("span", { className: "word", title }, word.text);
    node.classList.toggle("doubtful", word.confidence < DOUBTFUL_BELOW);
    node.onclick = reporting(() => playFrom(word.start));
    line.append(node, segment.text.includes(" ") ? " " : "");
    job.words.push({ ...word, node });
  }
  if (segment.hit_bound) line.append(element("small", {}, " (cut short: check this part)"));
  const time = element("time", {}, clock(segment.start));
  byId("transcript").append(element("div", { className: "segment" }, time, line));
}

async function transcribe(file) {
  if (!file) return;
  job?.stopper.abort();
  job = { name: file.name, words: [], transcript: null, stopper: new AbortController() };
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(file);
  byId("transcript").replaceChildren();
  byId("downloads").hidden = byId("result").hidden = true;
  say(`Transcribing ${file.name}…`);

  const body = new FormData();
  body.append("file", file);
  body.append("stream", "true");
  body.append("prompt", byId("hotwords").value);
  const { signal } = job.stopper;
  const response = await call("v1/audio/transcriptions", { method: "POST", body, signal });
  byId("result").hidden = false;
  for await (const event of serverEvents(response)) {
    if (event.error) throw new Error(event.error.message);
    if (event.segment) showSegment(event.segment);
    if (event.transcript) job.transcript = event.transcript;
  }
  if (!job.transcript) throw new Error("The server stopped before the end of the recording.");
  byId("downloads").hidden = false;
  say(job.words.length ? `${file.name}, ${clock(job.transcript.duration)}` : "No speech was heard.");
}

async function download(format) {
  const response = await call(`v1/formats/${format}?file=${encodeURIComponent(job.name)}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(job.transcript),
  });
  // Untyped, or the browser would add .txt to the name.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  element("a", { href, download: `${job.name.replace(/\.[^.]*$/, "")}.${format}` }).click();
  URL.revokeObjectURL(href);
}

async function toggleRecording() {
  if (recorder) return recorder.stop();
  if (!navigator.mediaDevices) throw new Error("Browsers record only on localhost or over HTTPS.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
  const showState = () => {
    byId("record").textContent = recorder ? "Stop" : "Record";
    byId("record").classList.toggle("recording", Boolean(recorder));
  };
  recorder = new MediaRecorder(microphone);
  recorder.ondataavailable = reporting(({ data }) => {
    microphone.getTracks().forEach((track) => track.stop());
    recorder = null;
    showState();
    return transcribe(new File([data], `recording.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`));
  });
  recorder.start();
  showState();
  say("Recording…");
}

async function showModel() {
  const [model] = (await (await call("v1/models")).json()).data;
  byId("model").textContent = `${model.language_name} speech to text`;
  byId("transcript").lang = model.language;
  say("");
}

byId("choose").onclick = () => byId("file").click();
byId("file").onchange = reporting(({ target }) => {
  const [file] = target.files;
  target.value = ""; // so that the same file can be chosen again, with other hotwords
  return transcribe(file);
});
byId("record").onclick = reporting(toggleRecording);
byId("key").onchange = reporting(showModel);
for (const button of document.querySelectorAll("[data-format]")) {
  button.onclick = reporting(() => download(button.dataset.format));
}
document.ondragover = (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
};
document.ondragleave = () => byId("drop").classList.remove("over");
document.ondrop = reporting((event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  return transcribe(event.dataTransfer.files[0]);
});
player.ontimeupdate = () => {
  document.querySelector(".playing")?.classList.remove("playing");
  const now = player.currentTime;
  job?.words.find((word) => word.start <= now && now < word.end)?.node.classList.add("playing");
};
reporting(showModel)();
