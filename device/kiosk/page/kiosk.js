// Shows what the server sends. The one thing that it decides for itself is that the server has gone.

// The server speaks every second.
const SILENCE_MS = 4000;
const RETRY_MS = 1000;
// As long as a decision is shown. A scanner sends nothing between visitors, and the last one's face must not stay.
const PICTURE_MS = 3000;
const SMALLEST_FIT = 0.3;

const [view, headline, detail, progress, main] = ["#view", "#headline", "#detail", "#progress", "main"].map(
  (selector) => document.querySelector(selector),
);
let outOfService = {
  ...document.body.dataset,
  language: document.documentElement.lang,
  headline: headline.textContent,
  detail: detail.textContent,
};
let shown, pictureTimer;

function showScene(scene) {
  if (JSON.stringify(scene) === shown) return;
  shown = JSON.stringify(scene);
  if (scene.key === "out_of_service") outOfService = scene;
  if (scene.kind === "out_of_service") clearPicture();
  Object.assign(document.body.dataset, { kind: scene.kind, key: scene.key });
  document.documentElement.lang = scene.language;
  headline.textContent = scene.headline;
  detail.textContent = scene.detail;
  for (const sign of document.querySelectorAll("[data-for]")) {
    sign.style.display = sign.matches(`[data-for~="${scene.key}"]`) ? "" : "none";
  }
  progress.hidden = !scene.progress;
  if (scene.progress) Object.assign(progress, { max: scene.progress[1], value: scene.progress[0] });
  fitWords();
}

function fitWords() {
  for (let fit = 1; fit >= SMALLEST_FIT; fit *= 0.9) {
    main.style.setProperty("--fit", fit);
    if (main.scrollHeight <= main.clientHeight && main.scrollWidth <= main.clientWidth) break;
  }
}

async function showPicture(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  Object.assign(view, { width: picture.width, height: picture.height });
  view.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  clearTimeout(pictureTimer);
  pictureTimer = setTimeout(clearPicture, PICTURE_MS);
}

function clearPicture() {
  Object.assign(view, { width: 0, height: 0 });
}

function listen() {
  const events = new EventSource("events");
  let silence = setTimeout(lose, SILENCE_MS);
  let turnedAway = false;

  // Left to itself, EventSource would wait for ever on a hung server, and give up for good after one refusal.
  function lose() {
    clearTimeout(silence);
    events.close();
    if (!turnedAway) showScene(outOfService);
    setTimeout(listen, RETRY_MS);
  }

  events.onerror = lose;
  events.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    const event = JSON.parse(data);
    turnedAway = event.key === "too_many_pages";
    if (event.jpeg) showPicture(event.jpeg);
    else showScene(event);
  };
}

addEventListener("resize", fitWords);
addEventListener("contextmenu", (event) => event.preventDefault());
showScene(outOfService);
listen();
