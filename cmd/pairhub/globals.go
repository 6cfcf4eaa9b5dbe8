package main

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"pairhub/hub/wire"
)

// cli is one run of the program.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	flags                    *pflag.FlagSet
	agent, token, url, proxy string
	tabID                    int
	json, headed, force      bool
}

func (c *cli) globalFlags() *pflag.FlagSet {
	if c.flags != nil {
		return c.flags
	}
	c.flags = pflag.NewFlagSet("pairhub", pflag.ContinueOnError)
	c.flags.StringVar(&c.agent, "agent", "", "act as this local agent, created on first use (PAIRHUB_AGENT)")
	c.flags.StringVar(&c.token, "token", "", "act as a paired agent: its token or setup key (PAIRHUB_TOKEN)")
	c.flags.StringVar(&c.url, "url", "", "the hub that the token is for (PAIRHUB_URL)")
	c.flags.IntVar(&c.tabID, "tab-id", 0, "the tab to act in (BROWSE_TAB)")
	c.flags.BoolVar(&c.json, "json", false, "print JSON")
	c.flags.BoolVar(&c.headed, "headed", false, "run the browser with a window")
	c.flags.StringVar(&c.proxy, "proxy", "", "send the browser's traffic through this proxy")
	c.flags.BoolVar(&c.force, "force-restart", false, "replace a daemon that is running")
	return c.flags
}

// takeGlobals sets the global flags among words, and returns the other words. It
// leaves those that the command has too, such as the --url of `wait`. With
// leading, it stops at the first word that is not a global flag.
func (c *cli) takeGlobals(words []string, ownedByCommand func(name string) bool, leading bool) ([]string, error) {
	var rest []string
	for i := 0; i < len(words); i++ {
		spelling, value, inline := strings.Cut(words[i], "=")
		name, long := strings.CutPrefix(spelling, "--")
		flag := c.globalFlags().Lookup(name)
		if words[i] == "--" || leading && (!long || flag == nil) {
			return append(rest, words[i:]...), nil
		}
		if !long || flag == nil || !leading && ownedByCommand(name) {
			rest = append(rest, words[i])
			continue
		}
		switch {
		case inline:
		case flag.NoOptDefVal != "":
			value = flag.NoOptDefVal
		case i+1 < len(words):
			i++
			value = words[i]
		default:
			return nil, wire.Usage(spelling+" needs a value", flag.Usage)
		}
		if c.flags.Set(name, value) != nil {
			return nil, wire.Usage(spelling+" does not take that value", flag.Usage)
		}
	}
	return rest, nil
}

// checkGlobals fills in what the environment says, and refuses contradictions.
func (c *cli) checkGlobals() error {
	// A script's empty variable must not turn an agent into the operator.
	for name, value := range map[string]*string{"agent": &c.agent, "token": &c.token, "url": &c.url} {
		if *value = strings.TrimSpace(*value); *value == "" && c.globalFlags().Changed(name) {
			return wire.Usage("--"+name+" is empty", "Give it a value, or leave it out.")
		}
	}
	if c.agent != "" && c.token != "" {
		return wire.Usage("--agent and --token name two different agents", "Use one of them.")
	}
	if c.agent == "" && c.token == "" {
		if c.token = variable("PAIRHUB_TOKEN"); c.token == "" {
			c.agent = variable("PAIRHUB_AGENT")
		}
	}
	if c.url = cmp.Or(c.url, variable("PAIRHUB_URL")); c.url != "" && c.token == "" {
		return wire.Usage("--url needs --token", "Give the token or setup key that the hub's operator sent you.")
	}
	if c.url != "" && (c.headed || c.proxy != "") {
		return wire.Usage("--headed and --proxy are for the daemon on this machine", "Leave them out with --url.")
	}
	if text := variable("BROWSE_TAB"); c.tabID == 0 && text != "" {
		var err error
		if c.tabID, err = strconv.Atoi(text); err != nil {
			return wire.Usage("BROWSE_TAB is not a tab's number", "Mend it or unset it.")
		}
	}
	return nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
