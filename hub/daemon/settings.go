package daemon

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"pairhub/browser"
	"pairhub/hub"
	"pairhub/hub/cluster"
	"pairhub/hub/config"
	"pairhub/hub/tunnel"
	"pairhub/hub/wire"
)

// ProxyVariable carries --proxy to the daemon, since a command line would show its password.
const ProxyVariable = "BROWSE_PROXY_URL"

// Settings say how a daemon runs.
type Settings struct {
	Paths
	Home    string
	Version string
	// Port is 0 for the one used last time, or else a random one.
	Port      int
	RootToken string
	Headed    bool
	Proxy     *url.URL
	// IdleTimeout is 0 for never.
	IdleTimeout time.Duration
	ParentPID   int
	// TunnelAtStart opens the ngrok tunnel; TunnelLocalOnly opens its listener on loopback alone.
	TunnelAtStart, TunnelLocalOnly bool
	ContentFilter                  hub.ContentFilter
	// LazyBrowser puts off finding and starting the browser until a command needs it.
	LazyBrowser bool
	// KeepEvents is how many events the log retains, or 0 for its default.
	KeepEvents int
	// NATS, if set, puts agents on nodes.
	NATS cluster.Options

	// Tests set these.
	Now          func() time.Time
	HoldTimeout  time.Duration
	Ngrok        *tunnel.Service
	BrowserFlags []string
	AfterLaunch  browser.LaunchHook
}

// SettingsFromEnvironment reads the variables that docs/configuration.md lists.
func SettingsFromEnvironment() (Settings, error) {
	var env environment
	settings := Settings{
		Paths: PathsFromEnvironment(), Home: config.Home(), RootToken: variable("AUTH_TOKEN"),
		Port:            env.number("BROWSE_PORT", 0, 65535),
		IdleTimeout:     time.Duration(env.number("BROWSE_IDLE_TIMEOUT", 1_800_000, 1<<40)) * time.Millisecond,
		ParentPID:       env.number("BROWSE_PARENT_PID", 0, 1<<30),
		KeepEvents:      env.number("PAIRHUB_KEEP_EVENTS", 0, 1<<30),
		Headed:          env.enabled("BROWSE_HEADED"),
		TunnelAtStart:   env.enabled("BROWSE_TUNNEL"),
		TunnelLocalOnly: env.enabled("BROWSE_TUNNEL_LOCAL_ONLY"),
		ContentFilter:   hub.ContentFilter(env.oneOf("BROWSE_CONTENT_FILTER", "warn", "off", "block")),
		LazyBrowser:     env.enabled("BROWSE_HEADLESS_SKIP"),
		NATS:            natsFromEnvironment(),
	}
	if settings.RootToken != "" && len(settings.RootToken) < 16 {
		return settings, wire.Usage("AUTH_TOKEN is shorter than 16 characters", "Use a longer one, or unset it to get a random one.")
	}
	if env.err != nil {
		return settings, env.err
	}
	var err error
	settings.Proxy, err = ParseProxy(variable(ProxyVariable))
	return settings, err
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// environment reads variables, and keeps the last mistake in one.
type environment struct{ err error }

func (e *environment) number(name string, standard, highest int) int {
	text := variable(name)
	if text == "" {
		return standard
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > highest {
		e.err = wire.Usage(fmt.Sprintf("%s is %q, not a whole number from 0 to %d", name, text, highest), "Mend it or unset it.")
	}
	return n
}

func (e *environment) oneOf(name string, choices ...string) string {
	text := strings.ToLower(variable(name))
	if text != "" && !slices.Contains(choices, text) {
		e.err = wire.Usage(fmt.Sprintf("%s is %q, not one of: %s", name, text, strings.Join(choices, ", ")), "Mend it or unset it.")
	}
	return text
}

func (e *environment) enabled(name string) bool {
	on, off := []string{"1", "true", "on", "yes"}, []string{"0", "false", "off", "no"}
	return slices.Contains(on, e.oneOf(name, slices.Concat(on, off)...))
}

// ParseProxy reads an upstream proxy's URL. An empty one is nil.
func ParseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, wire.Usage("The proxy is not an http, https or socks5 URL", "Write it as socks5://user:password@host:1080.")
	}
	return proxy, nil
}

// Mode is how the browser runs.
func (s Settings) Mode() string {
	if s.Headed {
		return wire.ModeHeaded
	}
	return wire.ModeHeadless
}

// ConfigHash stands for the settings that only a restart can change.
func (s Settings) ConfigHash() string {
	var fixed struct {
		Proxy  *string `json:"proxy"`
		Headed bool    `json:"headed"`
	}
	if fixed.Headed = s.Headed; s.Proxy != nil {
		fixed.Proxy = new(s.Proxy.String())
	}
	text, _ := json.Marshal(fixed)
	return fmt.Sprintf("%x", sha256.Sum256(text))[:16]
}
