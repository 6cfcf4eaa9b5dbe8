package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pairhub/hub/wire"
)

// pageRows is how many rows one message carries at most.
const pageRows = 50

// filter picks the events that the feed shows.
type filter struct {
	agent, outcome, text string
	tab                  int
}

// The outcomes to filter by, besides those of single events.
const (
	showProblems   = "problems"
	showEverything = "everything"
)

func parseFilter(query url.Values) filter {
	tab, _ := strconv.Atoi(query.Get("tab"))
	return filter{
		agent: query.Get("agent"), outcome: query.Get("outcome"), tab: tab,
		text: strings.ToLower(strings.Join(strings.Fields(query.Get("text")), " ")),
	}
}

func decode(encoded []byte) (event wire.Event) {
	_ = json.Unmarshal(encoded, &event) // The log holds only what it encoded itself.
	return event
}

// shows reports whether the event has a row. A command has one, for its end.
func (f filter) shows(encoded []byte) (wire.Event, bool) {
	if bytes.Contains(encoded, []byte(`"type":"`+wire.CommandStarted+`"`)) {
		return wire.Event{}, false
	}
	event := decode(encoded)
	return event, (f.outcome == showEverything || !isRoutine(event)) && f.matches(event)
}

// exports keeps the routine events too, so that a file is a whole record.
func (f filter) exports(encoded []byte) bool { return f == filter{} || f.matches(decode(encoded)) }

func (f filter) matches(event wire.Event) bool {
	if f.agent != "" && f.agent != event.Agent || f.tab != 0 && f.tab != event.TabID {
		return false
	}
	switch outcome := outcomeOf(event); f.outcome {
	case "", showEverything, outcome:
	case showProblems:
		if outcome != failed && outcome != refused {
			return false
		}
	default:
		return false
	}
	if f.text == "" {
		return true
	}
	words := append([]string{tell(event).String(), event.Error, event.URL, event.Command, string(event.Code)}, event.Args...)
	return strings.Contains(strings.ToLower(strings.Join(words, " ")), f.text)
}

// feed follows the log for one page, under one filter.
type feed struct {
	*viewer
	id     int
	filter filter
	life   context.Context
	stop   context.CancelFunc
}

// rows is a run of the feed, newest first.
type rows struct {
	Type string `json:"type"`
	ID   int    `json:"id"`
	// Place is "newer" or "older" than the rows that the page has, or "all" to replace them.
	Place string `json:"place"`
	HTML  string `json:"html"`
	Count int    `json:"count"`
	// More says that there may be rows older than these.
	More bool `json:"more"`
}

// row is one line of the feed.
type row struct {
	wire.Event
	// beforeGap says that the events which came next were lost.
	beforeGap bool
}

func (v *viewer) startFeed(id int, wanted filter) {
	if v.feed != nil {
		v.feed.stop()
	}
	f := &feed{viewer: v, id: id, filter: wanted}
	f.life, f.stop = context.WithCancel(v.ctx)
	v.feed = f
	v.workers.Go(f.follow)
}

// follow sends the newest rows and then those that come. When more come at once
// than a page holds it starts afresh, so that the rows on show never have a hole.
func (f *feed) follow() {
	subscription, seen := f.operator.Subscribe(nil, "")
	f.sendStored("all", seen+1)
	for {
		var fresh [][]byte
		for first := true; first || seen < f.operator.Metrics().LastSeq && len(fresh) < 100*pageRows; first = false {
			batch, err := subscription.Next(f.life)
			if err != nil {
				return
			}
			if batch.Gap != nil {
				seen = batch.Gap.To
			} else {
				fresh = append(fresh, batch.Events...)
				seen = seqOf(fresh[len(fresh)-1])
			}
		}
		f.sendFresh(fresh)
		if !rest(f.life, paintGap) {
			return
		}
	}
}

func (f *feed) sendFresh(events [][]byte) {
	var found []row
	for _, encoded := range slices.Backward(events) {
		if event, shown := f.filter.shows(encoded); shown {
			if found = append(found, row{Event: event}); len(found) == pageRows {
				f.sendRows("all", found)
				return
			}
		}
	}
	if len(found) > 0 {
		f.sendRows("newer", found)
	}
}

// sendStored sends the page of rows below a seq.
func (f *feed) sendStored(place string, before uint64) {
	var found []row
	above, gap := before, false
	_, err := f.operator.History(f.life, before, pageRows, func(encoded []byte) bool {
		seq := seqOf(encoded)
		gap, above = gap || seq+1 < above, seq
		event, shown := f.filter.shows(encoded)
		if shown {
			found, gap = append(found, row{Event: event, beforeGap: gap}), false
		}
		return shown
	})
	if err == nil {
		f.sendRows(place, found)
	}
}

// seqOf reads the field that an encoded event begins with.
func seqOf(encoded []byte) uint64 {
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(encoded, []byte(`{"seq":`)), []byte(","))
	seq, _ := strconv.ParseUint(string(digits), 10, 64)
	return seq
}

func (f *feed) sendRows(place string, found []row) {
	f.palette.assign(f.operator)
	f.send(rows{
		Type: "rows", ID: f.id, Place: place, HTML: render(feedRows(found, f.palette)),
		Count: len(found), More: len(found) == pageRows,
	})
}
