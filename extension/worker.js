// The worker keeps the count of what waits for the person on the toolbar's icon.
// The panel has a socket of its own, and needs nothing from here.

import { handedOver, Link, showBadge } from "/ui/assets/link.js";

const link = new Link(handedOver, () => ({ surface: "badge" }));
link.on("update", ({ waiting }) => showBadge(waiting));
link.on("state", ({ state }) => {
  if (state !== "live") showBadge(0);
});
link.connect();

chrome.storage.session.onChanged.addListener(() => link.connect());
chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
chrome.action.setBadgeBackgroundColor({ color: "#b45309" });
chrome.action.setBadgeTextColor({ color: "#ffffff" });

// The alarm starts this worker again after the browser has stopped it.
chrome.alarms.onAlarm.addListener(() => {});
chrome.alarms.create("wake", { periodInMinutes: 0.5 });
