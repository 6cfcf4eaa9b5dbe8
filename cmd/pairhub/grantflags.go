package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pairhub/hub/wire"
)

// grantFlags are the flags that say what an agent may do.
type grantFlags struct {
	wire.PairRequest
	scopes, ask []string
	rate        int
	life        string
	shared      bool
}

func (g *grantFlags) addTo(flags *pflag.FlagSet) {
	flags.StringSliceVar(&g.scopes, "restrict", nil, "only these scopes, of read, write, meta and admin")
	flags.StringSliceVar(&g.Domains, "domain", nil, "only these hosts; *.a.test covers a.test and all below it")
	flags.StringSliceVar(&g.ShareLogins, "share-logins", nil, "lend your logins for these sites")
	flags.StringSliceVar(&g.ask, "ask", nil, "hold these for your approval: submit, upload, download, eval")
	flags.IntVar(&g.rate, "rate", 0, "requests a second, 10 unless given; 0 is unlimited")
	flags.StringVar(&g.life, "ttl", "", "how long the token lasts, such as 30m, 8h, 7d or never; 24h unless given")
}

func (g *grantFlags) addPairingFlagsTo(flags *pflag.FlagSet) {
	flags.StringVar(&g.ClientID, "client", "", "the agent's name; a name in use is paired again")
	flags.BoolVar(&g.Admin, "admin", false, "add the admin scope: scripts, cookies and storage")
	flags.BoolVar(&g.Control, "control", false, "add admin, and control: stop and restart")
	flags.StringVar(&g.Open, "open", "", "a page for the agent's first tab")
	flags.BoolVar(&g.Approve, "approve", false, "ask you when the key is used")
	flags.BoolVar(&g.shared, "shared-tabs", false, "work in your own profile, with all your logins; this machine only")
}

func (g *grantFlags) pairRequest(flags *pflag.FlagSet) (request wire.PairRequest, err error) {
	// A script's empty variable must not lift a limit.
	for _, name := range []string{"restrict", "domain", "share-logins", "ask", "ttl", "client", "open"} {
		if flag := flags.Lookup(name); flag != nil && flag.Changed {
			if value := strings.Trim(flag.Value.String(), "[] ,\""); value == "" || strings.HasPrefix(value, "--") {
				return request, needsValue(name)
			}
		}
	}
	request = g.PairRequest
	for _, scope := range g.scopes {
		request.Scopes = append(request.Scopes, wire.Scope(strings.ToLower(strings.TrimSpace(scope))))
	}
	for _, action := range g.ask {
		request.Ask = append(request.Ask, wire.Action(action))
	}
	switch {
	case slices.Contains(request.Scopes, wire.ScopeControl):
		return request, wire.Usage("--restrict cannot grant control", "Re-run with --control, and without --restrict.")
	case request.Scopes != nil && (g.Admin || g.Control):
		return request, wire.Usage("--restrict contradicts --admin and --control", "List the scopes in --restrict alone.")
	}
	if flags.Changed("rate") {
		request.RateLimit = &g.rate
	}
	if g.shared {
		request.TabPolicy = wire.SharedTabs
	}
	request.ExpiresSeconds, err = parseLife(g.life)
	return request, err
}

func needsValue(name string) error {
	if name == "restrict" {
		return wire.Usage("--restrict needs a scope list", "Such as --restrict read,write.")
	}
	return wire.Usage("--"+name+" needs a value", "Give it one, or leave it out.")
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if _, name, found := strings.Cut(err.Error(), "flag needs an argument: --"); found {
		return needsValue(name)
	}
	return cmd.Root().FlagErrorFunc()(cmd, err)
}

// parseLife reads a duration, a number of days or seconds, or "never".
func parseLife(text string) (json.RawMessage, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	switch {
	case text == "":
		return nil, nil
	case text == "never":
		return json.RawMessage("null"), nil
	case strings.Trim(text, "0123456789") == "":
		text += "s"
	}
	number, inDays := strings.CutSuffix(text, "d")
	if inDays {
		text = number + "h"
	}
	life, err := time.ParseDuration(text)
	if err != nil || life < time.Second {
		return nil, wire.Usage("--ttl is not a length of time of a second or more", "Write it as 30m, 8h, 7d or never.")
	}
	seconds := int64(life.Seconds())
	if inDays {
		seconds *= 24
	}
	return json.RawMessage(strconv.FormatInt(seconds, 10)), nil
}
