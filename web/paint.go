package web

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"
)

const (
	// paintGap is the least time between two updates, however busy the agents are.
	paintGap = 100 * time.Millisecond
	// recheck catches what changes with no event: titles, expiry and the nodes' load.
	recheck = time.Second
	// heartbeat keeps the extension's worker alive, which ends after 30 silent seconds.
	heartbeat = 20 * time.Second
)

// update brings a page up to date.
type update struct {
	Type string `json:"type"`
	// Parts holds the HTML of each element that changed, outer ones first.
	Parts   []string `json:"parts"`
	Waiting int      `json:"waiting"`
}

// painting is one rendering of a page, beside what the page already has.
type painting struct {
	previous, current map[string]string
	changed           []string
}

type paintingKey struct{}

// part renders an element that is sent by itself, and only when it has changed.
// It leaves a slot in its parent. The content's one root must have that id.
func part(id string, content templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		var html strings.Builder
		if err := content.Render(ctx, &html); err != nil {
			return err
		}
		p := ctx.Value(paintingKey{}).(*painting)
		if p.current[id] = html.String(); p.current[id] != p.previous[id] {
			p.changed = append(p.changed, html.String())
		}
		return slot(id).Render(ctx, w)
	})
}

// paint returns the parts that differ from those of the last call.
func (p *painting) paint(root templ.Component) []string {
	p.previous, p.current, p.changed = p.current, map[string]string{}, []string{}
	_ = root.Render(context.WithValue(context.Background(), paintingKey{}, p), io.Discard)
	slices.Reverse(p.changed)
	return p.changed
}

func render(component templ.Component) string {
	var html strings.Builder
	_ = component.Render(context.Background(), &html) // A Builder takes every write.
	return html.String()
}

func (v *viewer) repaint() {
	select {
	case v.stale <- struct{}{}:
	default:
	}
}

func (v *viewer) keepPainted() {
	v.workers.Go(v.repaintOnEvents)
	var page painting
	var last update
	var sentAt time.Time
	var joined string
	for {
		s := v.scene(&joined)
		next := update{Type: "update", Waiting: s.waiting()}
		if v.surface != surfaceBadge {
			next.Parts = page.paint(part("app", app(s)))
		}
		if len(next.Parts) > 0 || next.Waiting != last.Waiting || time.Since(sentAt) > heartbeat {
			v.send(next)
			last, sentAt = next, time.Now()
		}
		if !rest(v.ctx, paintGap) {
			return
		}
		select {
		case <-v.stale:
		case <-time.After(recheck):
		case <-v.ctx.Done():
			return
		}
	}
}

// repaintOnEvents needs to know only that there are events, so it starts from the newest each time.
func (v *viewer) repaintOnEvents() {
	for {
		subscription, _ := v.operator.Subscribe(nil, "")
		v.repaint()
		if _, err := subscription.Next(v.ctx); err != nil || !rest(v.ctx, paintGap/4) {
			return
		}
	}
}
