package page

import (
	"context"
	"strings"
	"time"

	"pairhub/hub/wire"
)

type frameLocation struct{ URL, Name string }

// switchFrame is frame.
func (p *Page) switchFrame(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	a := p.begin(job)
	a.deadline = time.Now().Add(elementTime)
	selector, name, part := job.Args.Text("selector"), job.Args.Text("name"), job.Args.Text("url")
	if (selector == "") == (name == "" && part == "") {
		return a.end("", wire.Usage("Usage: frame <selector>, frame --name <name>, frame --url <part> or frame main",
			"Name the frame in one of these ways."))
	}
	if strings.EqualFold(selector, "main") {
		p.selectFrame(p.top())
		return a.end("Switched to main frame", nil)
	}
	var chosen *frame
	err := a.patiently(ctx, func() (err error) {
		if selector == "" {
			chosen, err = p.frameLike(ctx, name, part)
			return err
		}
		var ref int
		w, err := p.callAbout(ctx, selector, "findFrame", &ref)
		if err == nil {
			chosen, err = w.frame().child(ctx, ref)
		}
		return err
	})
	var at frameLocation
	if err == nil {
		err = chosen.call(ctx, "location", &at)
	}
	if err == nil {
		p.selectFrame(chosen)
	}
	return a.end("Switched to frame: "+wire.Redact(at.URL), err)
}

// frameLike returns the first frame that has the name and whose URL holds part.
func (p *Page) frameLike(ctx context.Context, name, part string) (*frame, error) {
	var match *frame
	var others []string
	found, err := p.top().walk(ctx, func(f *frame, _ bool) (bool, error) {
		var at frameLocation
		if f.isTop() || f.call(ctx, "location", &at) != nil {
			return false, nil
		}
		match, others = f, append(others, wire.OneLine(at.Name+" "+wire.Redact(at.URL), 200))
		return (name == "" || at.Name == name) && strings.Contains(at.URL, part), nil
	})
	if found || err != nil {
		return match, err
	}
	return nil, wire.Fail(wire.CodeNotFound, "Frame not found", "Take a snapshot, and give the frame's ref.").
		Quoting(strings.Join(others[:min(len(others), 20)], "\n"))
}

// pointIntoFrames adds to a failure the refs of what a selector matches in child
// frames alone. They are not used unasked: a frame may be another site's, and
// must not get the click or the text that was meant for a page that is slow to draw.
func (p *Page) pointIntoFrames(ctx context.Context, selector string, err error) error {
	failure := *wire.AsError(err)
	if _, isRef := leadingRef(selector); isRef || selector == "" || failure.Quote != "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	selected := p.current()
	var matches string
	var holder *frame
	found, _ := selected.walk(ctx, func(f *frame, isVisible bool) (bool, error) {
		if holder = f; !isVisible {
			return false, nil
		}
		err := f.call(ctx, "describeMatches", &matches, selector)
		return matches != "", err
	})
	if !found || holder == selected {
		return err
	}
	failure.Hint = "It matches inside a frame, where selectors do not look. Use one of these refs."
	return failure.Quoting(matches)
}
