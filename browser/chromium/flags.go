package chromium

import (
	"os"
	"strings"
)

// unwantedFeatures make requests or start processes that no page asked for.
var unwantedFeatures = []string{
	// These would show up among an agent's blocked hosts.
	"AutofillServerCommunication", "CertificateTransparencyComponentUpdater", "LensOverlay", "MediaRouter",
	"NetworkTimeServiceQuerying", "OptimizationHints", "PasswordLeakDetection", "PreconnectToSearch", "Translate",
	// An address is loaded as it was given.
	"HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades",
	// A tab has one live document, and no process waits for a tab that may never come.
	"BackForwardCache", "Prerender2", "SpareRendererForSitePerProcess",
	// Each window would load these parts of the browser as pages, in a process of their own.
	"PreloadTopChromeWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIOmniboxPopup",
	// A page that hangs takes no unrelated tab with it.
	"ProcessPerSiteUpToMainFrameThreshold", "TrackEmptyRendererProcessesForReuse",
	// A navigation within a site keeps its frame, which saves a quarter of its work.
	"RenderDocument",
	// A document that has arrived takes input at once.
	"PaintHolding",
}

func (o Options) arguments() []string {
	args := []string{
		"--remote-debugging-pipe",
		"--user-data-dir=" + o.ProfileDir,
		"--no-first-run",
		"--no-default-browser-check",
		"--hide-crash-restore-bubble",
		"--disable-background-networking",
		"--disable-breakpad",
		"--disable-client-side-phishing-detection",
		"--disable-component-extensions-with-background-pages",
		"--disable-component-update",
		"--disable-default-apps",
		"--disable-domain-reliability",
		"--disable-field-trial-config",
		"--disable-search-engine-choice-screen",
		"--disable-sync",
		"--disable-features=" + strings.Join(unwantedFeatures, ","),
		// Without this, a capture that resizes a background page waits for ever, or
		// gets the frame from before the resize.
		"--enable-features=CDPScreenshotNewSurface",
		// An error page that retries by itself would navigate behind an agent's back.
		"--disable-auto-reload",
		"--disable-background-timer-throttling",
		"--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding",
		"--allow-pre-commit-input",
		// A keyring's prompt would hang a daemon, and saved cookies must read the
		// same with and without a desktop.
		"--password-store=basic",
		"--use-mock-keychain",
		// The headless shell leaves this off unless asked.
		"--site-per-process",
		// Without these, WebRTC goes around a context's proxy. The second is the
		// headless shell's spelling.
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
	if !o.Headed {
		args = append(args, "--headless", "--no-startup-window", "--mute-audio", "--hide-scrollbars", "--disable-gpu")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to sandbox itself as root.
	}
	return append(args, o.Flags...)
}
