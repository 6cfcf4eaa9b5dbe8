package page

import (
	"context"
	"encoding/json"
	"strings"

	"pairhub/hub/wire"
)

// mark is a labelled box on an element.
type mark struct {
	Ref    int    `json:"ref"`
	Label  string `json:"label"`
	Colour string `json:"colour"`
}

// parseHeatmap reads JSON such as {"@e1":"green"}.
func parseHeatmap(source string) ([]mark, error) {
	invalid := wire.Usage("--heatmap takes JSON that maps refs to colours", `For example: -H '{"@e1":"green","@e2":"red"}'`)
	var colours map[string]string
	if json.Unmarshal([]byte(source), &colours) != nil || len(colours) == 0 {
		return nil, invalid
	}
	marks := make([]mark, 0, len(colours))
	for key, colour := range colours {
		ref, ok := leadingRef("@" + strings.TrimPrefix(key, "@"))
		if !ok {
			return nil, invalid
		}
		marks = append(marks, mark{ref, refSelector(ref), colour})
	}
	return marks, nil
}

// marksFor marks each interactive element among lines.
func marksFor(lines []line) []mark {
	var marks []mark
	for _, l := range lines {
		if ref, _ := l.split(); l.isInteractive() {
			label, _, _ := strings.Cut(l.text, " ")
			marks = append(marks, mark{ref, label, "crimson"})
		}
	}
	return marks
}

// annotate takes a picture of the page with marks on it. Each frame draws its own.
func (p *Page) annotate(ctx context.Context, marks []mark, name string) (wire.File, error) {
	byFrame := map[frame][]mark{}
	for _, m := range marks {
		f, err := p.frameFor(m.Label)
		if err != nil {
			return wire.File{}, err
		}
		byFrame[*f] = append(byFrame[*f], m)
	}
	for f, marks := range byFrame {
		defer f.endPicture(ctx)
		if err := f.call(ctx, "drawMarks", nil, marks); err != nil {
			return wire.File{}, err
		}
	}
	picture, _, err := p.captureWhole(ctx, name)
	return picture, err
}
