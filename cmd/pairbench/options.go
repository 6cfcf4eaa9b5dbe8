package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// options are what the flags chose.
type options struct {
	suites, tools, interfaces []string
	rows                      *regexp.Regexp
	// reps is 0 for as many as each row's plan allows.
	reps   int
	window time.Duration
	// thorough says that interfaces were named, so slow rows leave none out.
	thorough, settle, list bool

	program, peers, pythonDocs, gitDocs string
	urls                                []string
}

func parseOptions(args []string) (o options, err error) {
	var suiteNames []string
	for _, s := range suites() {
		suiteNames = append(suiteNames, s.name)
	}
	cache, _ := os.UserCacheDir()
	flags := pflag.NewFlagSet("pairbench", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.BoolVar(&o.list, "list", false, "list the chosen rows, and run none")
	flags.StringSliceVar(&o.suites, "suites", suiteNames, "the suites to run")
	rows := flags.String("rows", "", "a regular expression for the rows to run, such as snapshot/small or 'wide/.*/click'")
	flags.StringSliceVar(&o.tools, "tools", allTools, "the tools to run")
	flags.StringSliceVar(&o.interfaces, "interfaces", allInterfaces,
		"pairhub's interfaces; unless they are named, slow rows use the first alone")
	flags.IntVar(&o.reps, "reps", 0, "repetitions of each row; 0 lets each row choose, within a time budget")
	flags.DurationVar(&o.window, "window", 3*time.Second, "how long rates are measured for")
	flags.BoolVar(&o.settle, "settle", true, "let the browsers fall quiet between a navigation and what is timed")
	flags.StringSliceVar(&o.urls, "url", nil, "more loopback pages for the wide suite, named url1, url2 and so on")
	flags.StringVar(&o.program, "pairhub", "bin/pairhub", "the built program")
	flags.StringVar(&o.peers, "peers", filepath.Join(cache, "pairbench"), "where the peers are installed")
	flags.StringVar(&o.pythonDocs, "python-docs", "/usr/share/doc/python3.11/html", "the pages of python3.11-doc")
	flags.StringVar(&o.gitDocs, "git-docs", "/usr/share/doc/git-doc", "the pages of git-doc")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.thorough = flags.Changed("interfaces")
	if o.rows, err = regexp.Compile(*rows); err != nil {
		return o, fmt.Errorf("--rows: %w", err)
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; choose rows with --rows", flags.Arg(0))
	case o.reps < 0 || o.window < 100*time.Millisecond:
		return o, fmt.Errorf("--reps cannot be negative, nor --window under 100ms")
	}
	for _, choice := range [][2][]string{{o.suites, suiteNames}, {o.tools, allTools}, {o.interfaces, allInterfaces}} {
		if len(choice[0]) == 0 || slices.ContainsFunc(choice[0], func(s string) bool { return !slices.Contains(choice[1], s) }) {
			return o, fmt.Errorf("%q is not a choice from %s", strings.Join(choice[0], ","), strings.Join(choice[1], ","))
		}
	}
	for _, address := range o.urls {
		if !isLoopback(address) {
			return o, fmt.Errorf("--url %s is not an http URL on 127.0.0.1 or localhost", address)
		}
	}
	return o, nil
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" {
		return false
	}
	host := parsed.Hostname()
	return host == "127.0.0.1" || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// ways lists the chosen interfaces of pairhub, the lightest first.
func (o options) ways() []string {
	return slices.DeleteFunc(slices.Clone(allInterfaces), func(via string) bool { return !slices.Contains(o.interfaces, via) })
}

// only drops the contenders that the flags left out.
func (o options) only(contenders ...contender) []contender {
	return slices.DeleteFunc(contenders, func(c contender) bool {
		return !slices.Contains(o.tools, c.tool) || c.tool == pairhub && !slices.Contains(o.interfaces, c.via)
	})
}

// field is the floor, pairhub over each interface, and each peer over its fastest.
func (o options) field(slow bool) []contender {
	contenders := []contender{{floor, viaCDP}}
	for i, via := range o.ways() {
		if i == 0 || !slow || o.thorough {
			contenders = append(contenders, contender{pairhub, via})
		}
	}
	return o.only(append(contenders, contender{agentBrowser, viaSocket}, contender{playwright, viaMCP})...)
}
