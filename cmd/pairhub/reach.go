package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"pairhub/hub/client"
	"pairhub/hub/config"
	"pairhub/hub/daemon"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// caller is the client for whomever the flags name. It starts the daemon if that is needed.
func (c *cli) caller(ctx context.Context) (*client.Client, error) {
	hub := &client.Client{URL: c.url}
	if c.url == "" {
		state, err := c.ensureDaemon(ctx)
		if err != nil {
			return nil, err
		}
		hub = client.Local(state)
	}
	switch {
	case c.token != "":
		return hub, c.useToken(ctx, hub)
	case c.agent != "":
		hub.Agent = c.agent
	default:
		hub.Dir, _ = os.Getwd()
		hub.Workspace = workspaceOf(hub.Dir)
	}
	return hub, nil
}

var errNotOperator = wire.Fail(wire.CodeForbidden, "Only the hub's operator can do this",
	"Run it on the hub's machine, without --agent, --token, PAIRHUB_AGENT or PAIRHUB_TOKEN.")

// operator is the client for the person. With start false it is nil if no daemon is running.
func (c *cli) operator(ctx context.Context, start bool) (*client.Client, error) {
	if c.isScoped() {
		return nil, errNotOperator
	}
	state, err := daemon.PathsFromEnvironment().Running()
	if start {
		state, err = c.ensureDaemon(ctx)
	}
	if state == nil || err != nil {
		return nil, err
	}
	return client.Local(state), nil
}

// workspaceOf is the git root above dir, or dir.
func workspaceOf(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// useToken also takes a setup key. A key stops working at the first command, so
// its token is kept for the calls that follow.
func (c *cli) useToken(ctx context.Context, hub *client.Client) error {
	if hub.Token = c.token; !strings.HasPrefix(c.token, "gsk_setup_") {
		return nil
	}
	kept := filepath.Join(config.Home(), "pairhub", "tokens", fmt.Sprintf("%x", sha256.Sum256([]byte(hub.URL+c.token))))
	if token, err := os.ReadFile(kept); err == nil {
		hub.Token = string(token)
		return nil
	}
	hub.Token = ""
	session, err := hub.Connect(ctx, wire.ConnectRequest{SetupKey: c.token}, func(code string) {
		c.notice("Waiting for the operator to approve the code %s.", code)
	})
	if err != nil {
		return err
	}
	hub.Token = session.Token
	return writePrivate(kept, session.Token)
}

func writePrivate(path, content string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		_ = os.Chmod(path, 0o600) // The new file takes the mode of one that is there.
		err = atomic.WriteFile(path, strings.NewReader(content))
	}
	return store.WriteFailure(path, err)
}

// wanted is the settings that a daemon started now would have.
func (c *cli) wanted() (daemon.Settings, error) {
	settings, err := daemon.SettingsFromEnvironment()
	if err == nil && c.proxy != "" {
		settings.Proxy, err = daemon.ParseProxy(c.proxy)
	}
	settings.Headed, settings.Version = settings.Headed || c.headed, version
	return settings, err
}

func (c *cli) ensureDaemon(ctx context.Context) (*wire.State, error) {
	paths := daemon.PathsFromEnvironment()
	state, err := paths.Running()
	switch {
	case c.force && state != nil && c.isScoped():
		return nil, errNotOperator
	case c.force && state != nil:
		c.force = false
		if err := paths.ForceStop(state); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case state != nil:
		return state, c.checkSameSettings(state)
	}
	return c.startDaemon(ctx)
}

// checkSameSettings refuses flags that the running daemon would ignore.
func (c *cli) checkSameSettings(state *wire.State) error {
	if !c.headed && c.proxy == "" {
		return nil
	}
	settings, err := c.wanted()
	if err != nil {
		return err
	}
	running := state.Mode == wire.ModeHeaded
	settings.Headed = settings.Headed || running
	if c.headed && !running || c.proxy != "" && settings.ConfigHash() != state.ConfigHash {
		return wire.Fail(wire.CodeConflict, "A healthy daemon is already running with another mode or proxy",
			"Add --force-restart, or run `pairhub disconnect` first. Pairings and logins are kept.")
	}
	return nil
}

func (c *cli) startDaemon(ctx context.Context) (*wire.State, error) {
	settings, err := c.wanted()
	switch {
	case err != nil || daemon.ErrPlatform != nil:
		return nil, cmp.Or(daemon.ErrPlatform, err)
	case variable("BROWSE_NO_AUTOSTART") == "1":
		return nil, wire.Fail(wire.CodeUnavailable, "No daemon running, and BROWSE_NO_AUTOSTART is set", "Run `pairhub serve`.")
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout())
	defer cancel()
	defer c.progress("Starting the daemon")()
	state, _, err := settings.Ensure(ctx, environmentFor(settings)...)
	return state, err
}

func startTimeout() time.Duration {
	milliseconds, _ := strconv.Atoi(variable("BROWSE_START_TIMEOUT"))
	return time.Duration(cmp.Or(max(0, milliseconds), 15_000)) * time.Millisecond
}

// environmentFor carries the flags to a daemon in another process.
func environmentFor(settings daemon.Settings) []string {
	env := []string{"BROWSE_HEADED=" + strconv.FormatBool(settings.Headed)}
	if settings.Proxy != nil {
		env = append(env, daemon.ProxyVariable+"="+settings.Proxy.String())
	}
	return env
}

// unlessSilent ends ctx if the local daemon stops answering altogether. A long
// command alone does not, since the daemon still answers a health check.
func (c *cli) unlessSilent(ctx context.Context) (context.Context, func()) {
	const patience, answerWithin = 2 * time.Second, 6 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	check := time.AfterFunc(patience, func() {
		for c.url == "" && ctx.Err() == nil {
			probe, endProbe := context.WithTimeout(ctx, answerWithin)
			if state, _ := daemon.PathsFromEnvironment().Running(); state != nil {
				if _, err := client.Local(state).Health(probe); wire.HasCode(err, wire.CodeTimeout) {
					cancel(wire.Fail(wire.CodeUnavailable, "Daemon busy: it is alive, and has not answered for 8 s",
						"The command may still run. Try again, or add --force-restart to replace the daemon."))
				}
			}
			<-probe.Done()
			endProbe()
		}
	})
	return ctx, func() {
		check.Stop()
		cancel(nil)
	}
}
