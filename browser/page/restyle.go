package page

import (
	"context"
	"fmt"
	"strings"

	"pairhub/hub/wire"
)

var clutterKinds = []string{"ads", "cookies", "social", "overlays", "clutter", "sticky"}

func (p *Page) style(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	args := job.Args
	// The script answers in the caller's own words.
	var change string
	switch {
	case args.Has("undo") && !args.Has("selector"):
		var index *int
		if args.Has("change") {
			index = new(args.Int("change"))
		}
		err := p.restyled().call(ctx, "undoStyle", &change, index)
		return wire.Outcome{Text: "Reverted " + change}, err
	case args.Has("value") && !args.Has("undo") && !args.Has("change"):
		f, err := p.frameFor(args.Text("selector"))
		if err == nil {
			err = f.call(ctx, "changeStyle", &change, args.Text("selector"), args.Text("property"), args.Text("value"))
		}
		if err != nil {
			return wire.Outcome{}, err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.seen.restyled = f.id
		return wire.Outcome{Text: "Style modified: " + change}, nil
	}
	return wire.Outcome{}, wire.Usage("Usage: style <selector> <property> <value>, or style --undo [n]",
		"For example: style h1 color red")
}

// restyled returns the frame whose history of changes applies: the last that
// style changed, if it is still there, since a ref can lead into any frame.
func (p *Page) restyled() *frame {
	current := p.current()
	p.mu.Lock()
	defer p.mu.Unlock()
	if current.isTop() && p.worlds[p.seen.restyled] != nil {
		return p.frameOf(p.seen.restyled)
	}
	return current
}

func (p *Page) cleanup(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	kinds := clutterKinds
	if !job.Args.Has("all") {
		kinds = switchesOn(job.Args, kinds...)
	}
	var counts map[string]int
	if err := p.current().call(ctx, "hideClutter", &counts, kinds); err != nil {
		return wire.Outcome{}, err
	}
	var hidden []string
	for _, kind := range kinds {
		if counts[kind] > 0 {
			hidden = append(hidden, fmt.Sprintf("%s (%d)", kind, counts[kind]))
		}
	}
	if hidden == nil {
		return wire.Outcome{Text: "Cleaned up: nothing; no clutter was found"}, nil
	}
	return wire.Outcome{Text: "Cleaned up: " + strings.Join(hidden, ", ")}, nil
}
