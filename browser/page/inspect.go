package page

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/hub/wire"
)

// cssRule holds what the report needs of a rule that Chromium matched.
type cssRule struct {
	SelectorList struct{ Text string }
	Origin       string
	Media        []struct{ Text string }
	Style        struct {
		CSSProperties []struct {
			Name, Value string
			Disabled    bool
			// Range is absent from the longhands that Chromium adds after what was written.
			Range *struct{}
		}
	}
}

func (p *Page) inspect(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	if job.Args.Has("history") {
		var history string
		err := p.restyled().call(ctx, "styleHistory", &history)
		return contentOr(history, "(no style changes)"), err
	}
	selector := job.Args.Text("selector")
	f, err := p.frameFor(selector)
	if err != nil {
		return wire.Outcome{}, err
	}
	var report struct {
		Ref        int
		Head, Tail string
	}
	w, err := f.callIn(ctx, "inspectElement", &report, selector)
	if err != nil {
		return wire.Outcome{}, err
	}
	rules, err := w.matchedRules(ctx, report.Ref)
	if err != nil {
		return wire.Outcome{}, err
	}
	if !job.Args.Has("all") {
		rules = slices.DeleteFunc(rules, func(rule cssRule) bool { return rule.Origin == "user-agent" })
	}
	lines := []string{report.Head, "", fmt.Sprintf("Matched rules (%d), strongest first:", len(rules))}
	for _, rule := range slices.Backward(rules) {
		lines = append(lines, "  "+wire.OneLine(rule.String(), 2000))
	}
	return wire.Outcome{Content: strings.Join(append(lines, "", report.Tail), "\n")}, nil
}

// matchedRules asks Chromium, because a script cannot read the sheets of other origins.
func (w *world) matchedRules(ctx context.Context, ref int) ([]cssRule, error) {
	object, err := w.object(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer w.release(object)
	// These domains slow every later change to the page, so they are on only meanwhile.
	w.session.Send(proto.DOMGetDocument{Depth: new(0)})
	defer w.session.Send(proto.DOMDisable{})
	defer w.session.Send(proto.CSSDisable{})
	var node proto.DOMRequestNodeResult
	var matched struct{ MatchedCSSRules []struct{ Rule cssRule } }
	err = w.session.Do(ctx, proto.CSSEnable{}, nil)
	if err == nil {
		err = w.session.Do(ctx, proto.DOMRequestNode{ObjectID: object}, &node)
	}
	if err == nil {
		err = w.session.Do(ctx, proto.CSSGetMatchedStylesForNode(node), &matched)
	}
	if err != nil {
		return nil, w.classify(err)
	}
	rules := make([]cssRule, len(matched.MatchedCSSRules))
	for i, match := range matched.MatchedCSSRules {
		rules[i] = match.Rule
	}
	return rules, nil
}

func (r cssRule) String() string {
	var written, all []string
	for _, property := range r.Style.CSSProperties {
		if property.Disabled {
			continue
		}
		all = append(all, property.Name+": "+property.Value)
		if property.Range != nil {
			written = append(written, all[len(all)-1])
		}
	}
	if written == nil {
		written = all
	}
	text := r.SelectorList.Text + " { " + strings.Join(written, "; ") + " }"
	for _, media := range r.Media {
		text = "@media " + media.Text + " " + text
	}
	if r.Origin == "user-agent" {
		text += " (browser)"
	}
	return text
}
