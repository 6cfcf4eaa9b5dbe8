package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// wideRows time every command of the table, on pages that nothing was tuned to.
// pages/panel.js adds the few elements that the table's examples name.
func wideRows(l *lab) (rows []row) {
	if !slices.Contains(l.tools, pairhub) {
		return nil
	}
	pages := [][2]string{{"small", "/git/git-mv.html"}, {"large", "/git/git-config.html"}}
	for i, address := range l.urls {
		pages = append(pages, [2]string{fmt.Sprint("url", i+1), address})
	}
	cases := wideCases()
	for _, page := range pages {
		w := &widePage{lab: l, address: page[1]}
		for _, spec := range command.All() {
			rows = append(rows, row{page[0] + "/" + spec.Name, func(ctx context.Context, s *sheet) error {
				return w.time(ctx, s, spec, cases[spec.Name])
			}})
		}
	}
	return rows
}

// widePage is one page, open in one tab that pairhub's interfaces take turns at, and in the floor's.
type widePage struct {
	lab     *lab
	address string
	tool    *hubTool
	// agents and operators are by interface.
	agents, operators map[string]*hubAgent
	floor             *floorTab
	// changed says that a command left the tabs somewhere else.
	changed bool
}

// slowCommand is the time above which a command runs over one interface alone, since they differ by far less.
const slowCommand = 150 * time.Millisecond

func (w *widePage) time(ctx context.Context, s *sheet, spec *command.Spec, c wideCase) error {
	if c.skip != "" {
		s.notes = append(s.notes, "Not timed: "+c.skip)
		return nil
	}
	if err := w.prepare(ctx); err != nil {
		return err
	}
	agents := w.agents
	if len(spec.Scopes) == 0 {
		if err := w.admitOperator(ctx); err != nil {
			return err
		}
		agents = w.operators
	}
	words := w.adapt(slices.Concat([]string{spec.Name}, spec.Example))
	// The first run pays for what the page does once, and shows whether the command is slow.
	first := lap{}
	w.changed = c.leaves
	if err := w.hubLap(ctx, agents[viaHTTP], &first, words, c); err != nil {
		w.lab.retire(pairhub)
		return err
	}
	contenders := slices.DeleteFunc(w.lab.field(first.took > slowCommand), func(who contender) bool {
		return who.tool == floor && c.floor == nil || who.tool != floor && (who.tool != pairhub || agents[who.via] == nil)
	})
	s.record(w.lab.race(ctx, contenders, plan{1, 9, 200 * time.Millisecond}, func(ctx context.Context, this *lap) error {
		if this.tool == floor {
			return w.floorLap(ctx, this, c)
		}
		return w.hubLap(ctx, agents[this.via], this, words, c)
	}))
	if len(s.failures) > 0 {
		w.lab.dismiss()
	}
	return nil
}

// adapt points an example at this page and its panel.
func (w *widePage) adapt(words []string) []string {
	replacer := strings.NewReplacer("https://example.com/about", w.other(), "https://example.com/report.csv", w.address,
		"https://example.com/", w.address, "text=Save", "text=Keepsake", "#", "#bench-")
	adapted := make([]string, len(words))
	for i, word := range words {
		switch adapted[i] = replacer.Replace(word); word {
		case "h1":
			adapted[i] = "#bench-title"
		case "count.js":
			adapted[i] = "document.title"
		}
	}
	return adapted
}

// other is a second address of the page.
func (w *widePage) other() string {
	address, _ := url.Parse(w.address)
	address.RawQuery += "&other"
	return address.String()
}

// prepare starts the tools unless they are up, and brings their tabs back to the page.
func (w *widePage) prepare(ctx context.Context) error {
	if strings.HasPrefix(w.address, "/") {
		w.address = w.lab.site.URL + w.address
	}
	if w.tool == nil || w.lab.running[pairhub] != tool(w.tool) {
		if err := w.start(ctx); err != nil {
			w.tool = nil
			return err
		}
		w.changed = true
	}
	if !w.changed {
		return nil
	}
	if w.floor != nil {
		if err := w.floor.open(ctx, w.address); err != nil {
			return err
		}
	}
	if err := w.agents[viaHTTP].open(ctx, w.address); err != nil {
		return err
	}
	w.changed = false
	return w.lab.rest(ctx)
}

func (w *widePage) start(ctx context.Context) error {
	w.lab.dismiss()
	t, err := w.lab.tool(pairhub)
	if err != nil {
		return err
	}
	w.tool, w.operators, w.floor = t.(*hubTool), nil, nil
	address, _ := url.Parse(w.address)
	// Every scope is needed for every command. The domain keeps a page from reaching other machines.
	agent, err := w.tool.pair(ctx, viaHTTP, wire.PairRequest{Control: true, Domains: []string{address.Hostname()}})
	if err != nil {
		return err
	}
	if w.agents, err = w.connect(ctx, agent, w.lab.ways()); err != nil {
		return err
	}
	for name, content := range map[string]string{
		"page.html":    "<!doctype html><title>Loaded</title><p>Loaded from a file</p>",
		"notes.txt":    "Some notes\n",
		"cookies.json": fmt.Sprintf(`[{"name":"imported","value":"yes","domain":%q,"path":"/"}]`, address.Hostname()),
	} {
		// The CLI sends a file from its folder; the other interfaces name one in the store.
		if err := inOrder(
			func() error { return os.WriteFile(filepath.Join(w.tool.dir, name), []byte(content), 0o600) },
			func() error { return errorOf(agent.hub.PutFile(ctx, name, strings.NewReader(content))) },
		); err != nil {
			return err
		}
	}
	if slices.Contains(w.lab.tools, floor) {
		d, err := w.lab.driver(ctx, contender{floor, viaCDP})
		w.floor, _ = d.(*floorTab)
		return err
	}
	return nil
}

// connect opens those interfaces with the agent's token. HTTP is always among them, for what is not timed.
func (w *widePage) connect(ctx context.Context, agent *hubAgent, ways []string) (agents map[string]*hubAgent, err error) {
	agents = map[string]*hubAgent{}
	for _, via := range append(ways, viaHTTP) {
		if agents[via], err = w.tool.connect(ctx, via, agent.name, agent.hub.Token); err != nil {
			return nil, err
		}
	}
	return agents, nil
}

// admitOperator opens the page in a tab of the operator's. Over stdio, MCP always acts as an agent.
func (w *widePage) admitOperator(ctx context.Context) (err error) {
	if w.operators != nil {
		return nil
	}
	ways := slices.DeleteFunc(w.lab.ways(), func(via string) bool { return via == viaMCP })
	if w.operators, err = w.connect(ctx, &hubAgent{name: wire.Operator, hub: w.tool.root}, ways); err != nil {
		return err
	}
	return w.operators[viaHTTP].open(ctx, w.address)
}

// hubLap sets the stage, times the command, checks its effect and undoes it.
func (w *widePage) hubLap(ctx context.Context, agent *hubAgent, this *lap, words []string, c wideCase) (err error) {
	stagehand := w.agents[viaHTTP]
	run := func(lines ...string) (reply string, err error) {
		for _, line := range lines {
			if reply, err = stagehand.do(ctx, w.adapt(strings.Fields(line))...); err != nil {
				return "", fmt.Errorf("%s: %w", line, err)
			}
		}
		return reply, nil
	}
	var reply answer
	var home wire.Reply
	return inOrder(
		func() error {
			home, err = stagehand.hub.Do(ctx, wire.Request{Command: "js", Args: wire.Words{script("panel.js")}})
			return err
		},
		func() error { return errorOf(run(c.before...)) },
		func() error { return w.restIf(ctx, c.leaves) },
		func() error { return this.time(func() error { reply, err = agent.send(ctx, words); return err }) },
		func() error {
			if this.bytes = len(reply.text) + len(reply.picture); c.probe != "" {
				reply.text, err = run(c.probe)
			}
			return err
		},
		func() error { return expect(reply.text, c.want) },
		func() error { return errorOf(run(c.after...)) },
		func() error { return errorOf(run(fmt.Sprint("tab ", home.TabID))) },
	)
}

func (w *widePage) restIf(ctx context.Context, needed bool) error {
	if !needed {
		return nil
	}
	return w.lab.rest(ctx)
}

func (w *widePage) floorLap(ctx context.Context, this *lap, c wideCase) error {
	stage := &floorStage{floorTab: w.floor, address: w.address, other: w.other(), dir: w.tool.dir}
	return inOrder(
		func() error { return errorOf(w.floor.evaluate(ctx, script("panel.js"))) },
		func() error { return c.floorBefore.run(ctx, stage) },
		func() error { return w.restIf(ctx, c.leaves) },
		func() error { return this.time(func() error { return c.floor(ctx, stage) }) },
		func() error { return c.floorAfter.run(ctx, stage) },
	)
}
