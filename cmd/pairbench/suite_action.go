package main

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"time"
)

// actionRows time single commands.
func actionRows(l *lab) []row {
	quick := plan{10, 40, 2 * time.Second}
	action := func(name string, slow bool, p plan, start string, run func(context.Context, driver, *lap) error) row {
		return row{name, func(ctx context.Context, s *sheet) error {
			results := l.raceAgents(ctx, l.field(slow), p, start, run)
			s.record(results)
			s.judge(results.against(results.peers(), latency, 1, "never slower than the better peer"),
				results.against(results.of(floor), latency, 1/1.5, "within 1.5x of the floor"))
			return nil
		}}
	}
	return []row{
		action("goto/small", false, plan{5, 20, 4 * time.Second}, smallPage, l.visitLap(smallPage)),
		action("goto/large", true, plan{3, 15, 5 * time.Second}, smallPage, l.visitLap(largePage)),
		action("click", false, quick, formPage, clickLap),
		action("fill", false, quick, formPage, fillLap),
		action("text", false, quick, smallPage, textLap),
		action("screenshot", false, quick, smallPage, screenshotLap),
		{"cli", l.trivialCall},
	}
}

func (l *lab) visitLap(page string) func(context.Context, driver, *lap) error {
	return func(ctx context.Context, d driver, this *lap) error {
		url := l.site.fresh(page)
		return inOrder(
			func() error { return this.time(func() error { return d.open(ctx, url) }) },
			func() error { return l.site.expectVisit(url) },
			func() error { return expectText(ctx, d, lastLink) },
			func() error { return l.rest(ctx) },
		)
	}
}

// counted is what the form shows after that many clicks on its button.
func counted(clicks int) string { return fmt.Sprintf("Clicked %d times", clicks) }

func clickLap(ctx context.Context, d driver, this *lap) (err error) {
	var ref string
	return inOrder(
		func() error { ref, err = locate(ctx, d, "Count"); return err },
		func() error { return this.time(func() error { return d.click(ctx, ref) }) },
		func() error { return expectText(ctx, d, counted(this.number)) },
	)
}

func fillLap(ctx context.Context, d driver, this *lap) (err error) {
	var ref string
	value := fmt.Sprint("Ada ", this.number)
	return inOrder(
		func() error { ref, err = locate(ctx, d, "Name"); return err },
		func() error { return this.time(func() error { return d.fill(ctx, ref, value) }) },
		func() error { return expectText(ctx, d, "Hello, "+value+"!") },
	)
}

// read times a command whose reply has to hold want.
func (l *lap) read(ctx context.Context, command func(context.Context) (string, error), want string) (err error) {
	var text string
	if err := l.time(func() error { text, err = command(ctx); return err }); err != nil {
		return err
	}
	l.bytes = len(text)
	return expect(text, want)
}

func textLap(ctx context.Context, d driver, this *lap) error { return this.read(ctx, d.text, lastLink) }

func screenshotLap(ctx context.Context, d driver, this *lap) (err error) {
	var data []byte
	if err := this.time(func() error { data, err = d.screenshot(ctx); return err }); err != nil {
		return err
	}
	this.bytes = len(data)
	picture, err := png.DecodeConfig(bytes.NewReader(data))
	// A blank picture of this size takes under 10 KB.
	if err == nil && (picture.Width != viewportWidth || picture.Height != viewportHeight || len(data) < 20<<10) {
		err = fmt.Errorf("the picture is %dx%d in %d bytes, so it is not the page", picture.Width, picture.Height, len(data))
	}
	return err
}

// trivialCall times a whole process that asks for the tab's URL.
func (l *lab) trivialCall(ctx context.Context, s *sheet) error {
	contenders := l.only(contender{pairhub, viaCLI}, contender{agentBrowser, viaCLI})
	results := l.raceAgents(ctx, contenders, plan{20, 100, 2 * time.Second}, formPage,
		func(ctx context.Context, d driver, this *lap) error { return this.read(ctx, d.url, formPage) })
	s.record(results)
	s.judge(results.against(results.peers(), latency, 1/1.25, "within 1.25x of agent-browser"))
	return nil
}
