package page

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// outlineOptions is SnapshotOptions in script/snapshot.js.
type outlineOptions struct {
	Selector string `json:"selector,omitempty"`
	Full     bool   `json:"full,omitempty"`
	Compact  bool   `json:"compact,omitempty"`
	YAML     bool   `json:"yaml,omitempty"`
}

// outline is what one walk over a document and its frames gave.
type outline struct {
	worldID       string
	full          bool
	lines         []line
	announcements []line
}

// A frame in another process can hang while the page around it works.
const framePatience = 3 * time.Second

var errFrameSilent = errors.New("the frame does not answer")

func (p *Page) outline(ctx context.Context, options outlineOptions) (*outline, error) {
	f, err := p.frameFor(options.Selector)
	if err != nil {
		return nil, err
	}
	var text string
	w, err := f.callIn(ctx, "snapshot", &text, options)
	if wire.HasCode(err, wire.CodeNotFound) && options.Selector != "" && !errors.Is(err, errFrameGone) {
		return nil, wire.Fail(wire.CodeNotFound, "Selector not found: "+options.Selector, wire.AsError(err).Hint)
	}
	if err != nil {
		return nil, err
	}
	o := &outline{worldID: w.id, full: options.Full, lines: make([]line, 0, strings.Count(text, "\n")+1)}
	options.Selector = ""
	o.add(ctx, f, text, 0, options)
	return o, context.Cause(ctx)
}

// add takes in the lines that the script printed for f, and those of the frames among them.
func (o *outline) add(ctx context.Context, f *frame, text string, depth int, options outlineOptions) {
	if text == "" {
		return
	}
	for printed := range strings.SplitSeq(text, "\n") {
		l := line{kind: lineKind(printed[0]), depth: depth + int(printed[1]-'0'), text: printed[2:]}
		switch l.kind {
		case announcementLine:
			o.announcements = append(o.announcements, line{l.kind, 0, l.text})
		case frameLine:
			o.addFrame(ctx, f, l, options)
		default:
			o.lines = append(o.lines, l)
		}
	}
}

func (o *outline) addFrame(ctx context.Context, parent *frame, owner line, options outlineOptions) {
	ref, rest := owner.split()
	if options.YAML {
		owner.text = rest
	}
	o.lines = append(o.lines, owner)
	before := len(o.lines)

	brief, cancel := context.WithTimeoutCause(ctx, framePatience, errFrameSilent)
	defer cancel()
	var text string
	f, err := parent.child(brief, ref)
	if err == nil {
		err = f.call(brief, "snapshot", &text, options)
	}
	if err != nil {
		o.lines = append(o.lines, line{frameLine, owner.depth + 1, "(this frame did not answer)"})
		return
	}
	o.add(ctx, f, text, owner.depth+1, options)
	if len(o.lines) == before && !options.Full {
		o.lines = o.lines[:before-1]
	}
}

func (p *Page) snapshot(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	args := job.Args
	marks, err := checkSnapshotFlags(args)
	if err != nil {
		return wire.Outcome{}, err
	}
	o, err := p.outline(ctx, outlineOptions{
		Selector: args.Text("selector"),
		Full:     !args.Has("interactive") || args.Has("find"),
		Compact:  args.Has("compact"),
	})
	if err != nil {
		return wire.Outcome{}, err
	}
	if !args.Has("selector") {
		p.rememberOutline(o)
	}
	lines := chooseLines(o.lines, args)
	out, err := p.present(lines, args)
	if err != nil || !args.Has("annotate") && !args.Has("heatmap") {
		return out, err
	}
	if marks == nil {
		marks = marksFor(lines)
	}
	picture, err := p.annotate(ctx, marks, args.Text("output"))
	if err != nil {
		return wire.Outcome{}, err
	}
	out.Files = []wire.File{picture}
	out.Footer = strings.TrimSpace(out.Footer + "\n[annotated screenshot: " + picture.Name + "]")
	return out, nil
}

// checkSnapshotFlags also returns the heatmap's marks, if there is one.
func checkSnapshotFlags(args wire.Args) ([]mark, error) {
	if args.Has("all") && args.Has("page") {
		return nil, wire.Usage("--all and --page contradict each other", "Give one of them.")
	}
	if args.Has("find") && strings.TrimSpace(args.Text("find")) == "" {
		return nil, wire.Usage("--find needs some text", "For example: snapshot --find Invoice")
	}
	if !args.Has("heatmap") {
		return nil, nil
	}
	return parseHeatmap(args.Text("heatmap"))
}

// chooseLines applies the flags that narrow or rearrange a snapshot.
func chooseLines(lines []line, args wire.Args) []line {
	if args.Has("depth") {
		deepest := args.Int("depth")
		lines = keepLines(lines, func(l line) bool { return l.depth <= deepest })
	}
	if args.Has("find") {
		if lines = findLines(lines, args.Text("find"), args.Has("interactive")); args.Has("all") {
			return lines
		}
		return excerpts(lines, args.Text("find"))
	}
	if !args.Has("all") {
		lines = foldOptions(lines)
	}
	if args.Has("interactive") || args.Has("cursor-interactive") {
		lines = clickablesLast(lines)
	}
	return lines
}

// present turns the chosen lines into the reply: compared, if asked, and capped.
func (p *Page) present(lines []line, args wire.Args) (wire.Outcome, error) {
	number := cmp.Or(args.Int("page"), 1)
	previous, hasPrevious := p.rememberShown(lines, number)
	var text, note string
	switch {
	case args.Has("diff") && hasPrevious:
		text = compareSnapshots(previous, lines, !args.Has("all"))
	case args.Has("diff"):
		text, note = render(lines), "(no previous snapshot to compare with; this one is kept for the next --diff)"
	default:
		text = render(lines)
	}
	if text == "" {
		return wire.Outcome{Text: nothingFound(args), Footer: note}, nil
	}
	if args.Has("all") {
		return wire.Outcome{Content: text, Footer: note}, nil
	}
	out, err := pageOf(text, number)
	out.Footer = strings.TrimSpace(out.Footer + "\n" + note)
	return out, err
}

func nothingFound(args wire.Args) string {
	switch {
	case args.Has("find"):
		return "(no line holds that text)"
	case args.Has("interactive"):
		return "(no interactive elements found)"
	}
	return "(no accessible elements found)"
}

func (p *Page) accessibility(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
	o, err := p.outline(ctx, outlineOptions{Full: true, YAML: true})
	if err != nil {
		return wire.Outcome{}, err
	}
	return contentOr(render(o.lines), nothingFound(nil)), nil
}
