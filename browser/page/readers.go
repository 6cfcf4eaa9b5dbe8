package page

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pairhub/hub/wire"
)

var readers = map[string]Handler{
	"snapshot":         (*Page).snapshot,
	"accessibility":    (*Page).accessibility,
	"text":             (*Page).text,
	"html":             (*Page).html,
	"links":            (*Page).links,
	"forms":            (*Page).forms,
	"attrs":            (*Page).attrs,
	"css":              (*Page).css,
	"media":            (*Page).media,
	"data":             (*Page).data,
	"inspect":          (*Page).inspect,
	"perf":             (*Page).perf,
	"storage":          (*Page).storage,
	"style":            (*Page).style,
	"cleanup":          (*Page).cleanup,
	"screenshot":       (*Page).screenshot,
	"prettyscreenshot": (*Page).prettyScreenshot,
}

// read calls a script function whose first argument is a selector, which may be
// empty, in the frame that the selector belongs to.
func (p *Page) read(ctx context.Context, name string, result any, selector string, args ...any) error {
	f, err := p.frameFor(selector)
	if err != nil {
		return err
	}
	return f.call(ctx, name, result, append([]any{selector}, args...)...)
}

// contentOr is what the page wrote, or our word that it wrote nothing.
func contentOr(content, none string) wire.Outcome {
	if content == "" {
		return wire.Outcome{Text: none}
	}
	return wire.Outcome{Content: content}
}

func jsonContent(value any) (wire.Outcome, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return wire.Outcome{Content: strings.TrimSpace(text.String())}, err
}

// switchesOn returns those of the named switches that are on, or all if none is.
func switchesOn(args wire.Args, names ...string) []string {
	var on []string
	for _, name := range names {
		if args.Has(name) {
			on = append(on, name)
		}
	}
	if on == nil {
		return names
	}
	return on
}

// exactMark stands on both ends of each preformatted line. script/preformatted.js writes it.
const exactMark = "\x00"

func (p *Page) text(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var texts []string
	if err := p.read(ctx, "readText", &texts, job.Args.Text("selector")); err != nil {
		return wire.Outcome{}, err
	}
	text := strings.Join(texts, "\n")
	var trimmed strings.Builder
	trimmed.Grow(len(text))
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			trimmed.WriteString(strings.ReplaceAll(line, exactMark, ""))
			trimmed.WriteByte('\n')
		}
	}
	outcome := contentOr(strings.TrimSuffix(trimmed.String(), "\n"), "(no visible text)")
	if len(texts) > 1 {
		outcome.Footer = fmt.Sprintf("(%d elements matched)", len(texts))
	}
	return outcome, nil
}

func (p *Page) links(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
	var list string
	err := p.read(ctx, "readLinks", &list, "")
	return contentOr(list, "(no links)"), err
}

func (p *Page) css(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var value string
	err := p.read(ctx, "readStyle", &value, job.Args.Text("selector"), job.Args.Text("property"))
	return contentOr(value, "(no value)"), err
}

func (p *Page) media(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	kinds := switchesOn(job.Args, "images", "videos", "audio", "backgroundImages")
	var report string
	err := p.read(ctx, "readMedia", &report, job.Args.Text("selector"), kinds)
	return wire.Outcome{Content: report}, err
}

func (p *Page) data(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	var report string
	if err := p.current().call(ctx, "readData", &report, switchesOn(job.Args, "jsonld", "og", "twitter", "meta")); err != nil {
		return wire.Outcome{}, err
	}
	mask, err := p.current().masker(ctx)
	return wire.Outcome{Content: mask.text(report)}, err
}

func (p *Page) perf(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
	var timings []struct {
		Name string
		MS   *int
	}
	if err := p.current().call(ctx, "readTimings", &timings); err != nil {
		return wire.Outcome{}, err
	}
	lines := make([]string, len(timings))
	for i, timing := range timings {
		lines[i] = fmt.Sprintf("%-12s (not yet)", timing.Name)
		if timing.MS != nil {
			lines[i] = fmt.Sprintf("%-12s %dms", timing.Name, *timing.MS)
		}
	}
	if len(lines) == 0 {
		return wire.Outcome{Text: "(no load timings for this page)"}, nil
	}
	return wire.Outcome{Text: strings.Join(lines, "\n")}, nil
}

// LinkOf returns the address that an element links to or shows.
func (p *Page) LinkOf(ctx context.Context, ref string) (string, error) {
	var address string
	err := p.read(ctx, "linkOf", &address, ref)
	return address, err
}

// MediaURLs returns the address of each of the "images", "videos" or all "media"
// inside the element that selector names, or in the whole document.
func (p *Page) MediaURLs(ctx context.Context, kind, selector string) ([]string, error) {
	var addresses []string
	err := p.read(ctx, "mediaURLs", &addresses, selector, kind)
	return addresses, err
}
