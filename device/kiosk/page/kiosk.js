// Shows what the server sends. The one thing that it decides for itself is that the server has gone.

// The server speaks every second.
const SILENCE_MS = 4000;
const RETRY_MS = 1000;
// As long as a decision is shown. A scanner sends nothing between visitors, and the last one's face must not stay.
const PICTURE_MS = 3000;
const SMALLEST_FIT = 0.3;
// Two high notes that rise, and two low ones that fall: they differ in direction and timbre as well as in pitch.
const SOUNDS = {
  welcome: { type: "sine", notesHz: [784, 1175], noteS: 0.16 },
  refused: { type: "triangle", notesHz: [392, 294], noteS: 0.26 },
};

const [view, headline, detail, progress, main] = ["#view", "#headline", "#detail", "#progress", "main"].map(
  (selector) => document.querySelector(selector),
);
let outOfService = {
  ...document.body.dataset,
  language: document.documentElement.lang,
  headline: headline.textContent,
  detail: detail.textContent,
};
let shown, sounded, audio, pictureTimer;

function showScene(scene) {
  if (JSON.stringify(scene) === shown) return;
  shown = JSON.stringify(scene);
  if (scene.key === "out_of_service") outOfService = scene;
  if (scene.kind === "out_of_service") clearPicture();
  Object.assign(document.body.dataset, { kind: scene.kind, key: scene.key });
  Object.assign(document.documentElement, { lang: scene.language, dir: directionOf(scene.language) });
  headline.textContent = scene.headline;
  detail.textContent = scene.detail;
  for (const sign of document.querySelectorAll("[data-for]")) {
    sign.style.display = sign.matches(`[data-for~="${scene.key}"]`) ? "" : "none";
  }
  progress.hidden = !scene.progress;
  if (scene.progress) Object.assign(progress, { max: scene.progress[1], value: scene.progress[0] });
  fitWords();
  if (scene.sound && scene.sound !== sounded) play(SOUNDS[scene.kind]);
  sounded = scene.sound ?? sounded;
}

function directionOf(language) {
  try {
    return new Intl.Locale(language).getTextInfo().direction;
  } catch {
    return "auto"; // The tag, or that call, is unknown to this browser.
  }
}

function play({ type, notesHz, noteS }) {
  audio ??= new AudioContext();
  // Where a browser forbids sound until a click, the notes would pile up and then all play at once.
  const askedMs = performance.now();
  audio.resume().then(() => {
    if (performance.now() - askedMs > PICTURE_MS) return;
    notesHz.forEach((frequency, number) => {
      const startS = audio.currentTime + number * noteS;
      const [note, volume] = [new OscillatorNode(audio, { type, frequency }), new GainNode(audio, { gain: 0 })];
      volume.gain.setTargetAtTime(0.5, startS, 0.005).setTargetAtTime(0, startS + 0.7 * noteS, 0.03);
      note.connect(volume).connect(audio.destination);
      note.start(startS);
      note.stop(startS + 2 * noteS);
    });
  });
}

function fitWords() {
  for (let fit = 1; fit >= SMALLEST_FIT; fit *= 0.9) {
    main.style.setProperty("--fit", fit);
    main.style.overflowWrap = fit < 2 * SMALLEST_FIT ? "anywhere" : ""; // A name is shrunk before it is broken.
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
