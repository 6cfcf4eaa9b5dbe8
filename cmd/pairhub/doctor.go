package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pairhub/browser/chromium"
	"pairhub/hub/client"
	"pairhub/hub/config"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// The verdicts of a check. A note is something that only some uses need.
const (
	verdictOK   = "ok"
	verdictNote = "note"
	verdictFail = "fail"
)

// finding is one line of the doctor's report.
type finding struct {
	Check   string `json:"check"`
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"`
	Hint    string `json:"hint,omitempty"`
}

func well(check, detail string) finding { return finding{check, verdictOK, detail, ""} }

func faulty(check string, err error) finding {
	failure := wire.AsError(err)
	return finding{check, verdictFail, failure.Message, failure.Hint}
}

func (c *cli) doctorCommand() *cobra.Command {
	var pathOnly bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check this machine's set-up, and say how to mend it", Args: exactly(0),
		Long: "Check the settings, browser, sandbox, display, port, stores, tunnel consent and ngrok token.\n" +
			"It starts no daemon and prints no secret. It exits with 1 if a check fails.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !pathOnly {
				return c.doctor(cmd.Context())
			}
			path, err := chromium.Find()
			if err != nil {
				return err
			}
			return c.showText(path)
		},
	}
	cmd.Flags().BoolVar(&pathOnly, "browser-path", false, "only print the browser that would run")
	return cmd
}

func (c *cli) doctor(ctx context.Context) error {
	if daemon.ErrPlatform != nil {
		return daemon.ErrPlatform
	}
	done := c.progress("Checking")
	var findings []finding
	settings, err := daemon.SettingsFromEnvironment()
	if err != nil {
		findings = append(findings, faulty("settings", err))
	}
	findings = slices.Concat(findings, checkBrowser(ctx),
		[]finding{checkDisplay(settings.Headed || c.headed), checkPort(ctx, settings)}, checkStores(settings),
		[]finding{checkConsent(settings.Home), checkNgrok(settings.Home)})
	done()

	if c.json {
		_ = c.show(map[string]any{"checks": findings})
		c.json = false // The report is the one document.
	} else {
		printFindings(c.stdout, findings)
	}
	if slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == verdictFail }) {
		return wire.Fail(wire.CodeUnavailable, "Some checks failed", "")
	}
	return nil
}

func printFindings(to io.Writer, findings []finding) {
	const indent = "\n                "
	colours := map[string]string{verdictOK: green, verdictNote: dim, verdictFail: red}
	for _, f := range findings {
		_, _ = io.WriteString(to, paint(to, colours[f.Verdict], fmt.Sprintf("%-6s", f.Verdict)))
		say(to, fmt.Sprintf("%-10s%s", f.Check, strings.ReplaceAll(strings.TrimSpace(f.Detail+"\n"+f.Hint), "\n", indent)))
	}
}

func checkBrowser(ctx context.Context) []finding {
	path, err := chromium.Find()
	if err != nil {
		return []finding{faulty("browser", err)}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	product, err := chromium.Try(ctx, path)
	if err != nil {
		return []finding{well("browser", path), faulty("sandbox", err)}
	}
	sandbox := well("sandbox", "The browser starts, and runs a page, with its sandbox on")
	if os.Geteuid() == 0 {
		sandbox = finding{"sandbox", verdictNote, "The browser runs a page, but as root it has no sandbox",
			"Run pairhub as an ordinary user."}
	}
	return []finding{well("browser", path+" ("+product+")"), sandbox}
}

func checkDisplay(needed bool) finding {
	if hasDisplay() {
		return well("display", "There is one for `pairhub connect` to open a window on")
	}
	none := finding{"display", verdictNote, "There is none, so the browser can have no window",
		"Stay headless and watch with `pairhub dashboard`, or set DISPLAY."}
	if needed {
		none.Verdict = verdictFail
	}
	return none
}

func checkPort(ctx context.Context, settings daemon.Settings) finding {
	state, err := settings.Running()
	if err != nil {
		return faulty("port", err)
	}
	if state != nil {
		return checkDaemon(ctx, state)
	}
	port, err := settings.CheckPort()
	switch {
	case err != nil:
		return faulty("port", err)
	case port == 0:
		return well("port", "No daemon is running; it will pick a free port")
	}
	return well("port", fmt.Sprintf("No daemon is running; its port %d is free", port))
}

func checkDaemon(ctx context.Context, state *wire.State) finding {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	daemonAt := fmt.Sprintf("The daemon (process %d) on port %d", state.PID, state.Port)
	switch health, err := client.Local(state).Health(ctx); {
	case err != nil:
		return finding{"port", verdictFail, daemonAt + " does not answer", "Run `pairhub restart --force-restart`."}
	case health.Status != "healthy":
		return finding{"port", verdictFail, daemonAt + " cannot write its event log", "`pairhub status` says why."}
	case state.BinaryVersion != version:
		return finding{"port", verdictNote, daemonAt + " is version " + state.BinaryVersion + ", and this is " + version,
			"Run `pairhub stop`; the next command starts this version."}
	}
	return well("port", daemonAt+" answers")
}

func checkStores(settings daemon.Settings) (findings []finding) {
	for _, err := range settings.CheckStores() {
		if err != nil {
			findings = append(findings, faulty("stores", err))
		}
	}
	if findings == nil {
		return []finding{well("stores", settings.DataDir())}
	}
	return findings
}

func checkConsent(home string) finding {
	switch consent, err := config.Consent(home); {
	case err != nil:
		return faulty("consent", err)
	case !consent:
		return finding{"consent", verdictNote, "Off, so only agents on this machine can pair",
			"For agents elsewhere, run `pairhub config set pair_agent on`."}
	}
	return well("consent", "On, so a tunnel may be opened")
}

func checkNgrok(home string) finding {
	switch account, err := config.Ngrok(home); {
	case err != nil:
		return faulty("ngrok", err)
	case account.Authtoken == "":
		return finding{"ngrok", verdictNote, "No authtoken was found; only a tunnel through ngrok needs one",
			"Get one at https://dashboard.ngrok.com/get-started/your-authtoken, and set NGROK_AUTHTOKEN."}
	default:
		return well("ngrok", "An authtoken is in "+account.Source+" (ngrok checks it when a tunnel opens)")
	}
}
