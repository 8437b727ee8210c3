// A grid of the week's hours, kept in step with the field that spells them. Only that field is sent.
import { busy, readHours } from "./console.js";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DAY_MIN = 24 * 60;
const [grid, limited, section] = ["week", "limited", "hours"].map((id) => document.getElementById(id));
const field = section.querySelector("[name=hours]");
const clock = (minute) => [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
const add = (tag, values) => grid.appendChild(Object.assign(document.createElement(tag), values));
const hoursOfDay = [...Array(24).keys()];
let minutes = Array(7 * DAY_MIN).fill(false);
let painting = null;

add("span");
for (const hour of hoursOfDay) add("span", { textContent: hour });
const cells = DAYS.flatMap((day) => {
  add("span", { textContent: day });
  return hoursOfDay.map((hour) => add("button", { type: "button", tabIndex: -1, ariaLabel: `${day} ${clock(hour * 60)}` }));
});
cells[0].tabIndex = 0;

function draw() {
  cells.forEach((cell, hour) => {
    const open = minutes.slice(hour * 60, hour * 60 + 60).filter(Boolean).length;
    cell.ariaPressed = open === 60 ? "true" : open ? "mixed" : "false";
  });
}

function spansOf(day) {
  const isOpen = (minute) => minute >= 0 && minute < DAY_MIN && minutes[day * DAY_MIN + minute];
  const edges = [...Array(DAY_MIN + 1).keys()].filter((minute) => isOpen(minute) !== isOpen(minute - 1));
  return edges.map((edge, place) => clock(edge) + (place % 2 ? "," : "-")).join("").slice(0, -1);
}

function paint(cell, isOpen) {
  minutes.fill(isOpen, cells.indexOf(cell) * 60, cells.indexOf(cell) * 60 + 60);
  const alike = [...Map.groupBy(DAYS, (_, day) => spansOf(day))].filter(([spans]) => spans);
  field.value = alike.map(([spans, days]) => `${days} ${spans}`).join("; ");
  draw();
}

async function read() {
  const bits = BigInt(`0x${(await readHours(field.value)).minutes}`);
  minutes = [...bits.toString(2).padStart(minutes.length, "0")].reverse().map((bit) => bit === "1");
  draw();
}

cells.forEach((cell, place) => {
  // A mouse paints as it drags. A finger must be able to scroll, so it only taps, as does the keyboard.
  cell.onpointerdown = ({ pointerType }) => {
    if (pointerType === "mouse" && !cell.matches(":disabled")) paint(cell, (painting = cell.ariaPressed !== "true"));
  };
  cell.onpointerenter = () => painting !== null && paint(cell, painting);
  cell.onclick = ({ pointerType }) => pointerType !== "mouse" && paint(cell, cell.ariaPressed !== "true");
  cell.onkeydown = (event) => {
    const [across, down] = cells[1].offsetTop === cells[0].offsetTop ? [1, 24] : [24, 1];
    const next = cells[place + { ArrowRight: across, ArrowLeft: -across, ArrowDown: down, ArrowUp: -down }[event.key]];
    if (!next) return;
    event.preventDefault();
    [cell.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
});
addEventListener("pointerup", () => (painting = null));

limited.onchange = () => (section.hidden = section.disabled = !limited.checked);
field.onchange = () => field.value && busy(section, read);
field.form.addEventListener("api:body", ({ detail }) => {
  if (limited.checked !== limited.defaultChecked) detail.hours = limited.checked ? field.value : null;
});
limited.onchange();
busy(section, read);
