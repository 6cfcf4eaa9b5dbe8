// Times, in the reader's own zone.

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dayAndTime = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** @param {ParentNode} root */
export function showTimes(root) {
  const today = new Date().toDateString();
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.textContent = (at.toDateString() === today ? timeOfDay : dayAndTime).format(at);
  }
}

export function showCountdowns() {
  for (const time of document.querySelectorAll("time[data-countdown]")) {
    const text = remaining(Date.parse(time.getAttribute("datetime") ?? "") - Date.now());
    if (time.textContent !== text) time.textContent = text;
  }
}

/** @param {number} milliseconds */
function remaining(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 10) return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
  if (minutes < 120) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
}

setInterval(showCountdowns, 1000);
