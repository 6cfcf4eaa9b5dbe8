package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"image/color"
	"image/jpeg"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pairhub/hub/wire"
)

// scenePage has a button that animates it and one that hangs it, and turns black or white at a key.
const scenePage = "/pages/scene.html"

// liveRows measure the live view on the dashboard's own socket. They leave out the time that a page takes to draw it.
func liveRows(l *lab) []row {
	return l.ownRows([]ownRow{{"one", l.frameRate(1, 30)}, {"eight", l.frameRate(crowdSize, 10)}, {"input", l.inputToFrame}})
}

// dashboard stands in for the operator's page.
type dashboard struct{ conn *websocket.Conn }

func (t *hubTool) openDashboard(ctx context.Context, tabs []int) (d dashboard, err error) {
	link, err := t.root.DashboardURL(ctx)
	if err != nil {
		return d, err
	}
	_, ticket, _ := strings.Cut(link, "ticket=")
	response, err := http.Post(t.root.URL+"/ui/session", "text/plain", strings.NewReader(ticket))
	if err != nil {
		return d, err
	}
	defer response.Body.Close()
	var session struct{ Token string }
	if err := json.NewDecoder(response.Body).Decode(&session); err != nil {
		return d, err
	}
	err = inOrder(
		func() error { d.conn, err = t.dial(ctx, "/ui/socket", nil); return err },
		func() error { return d.say(ctx, object{"token": session.Token, "surface": "dashboard"}) },
		func() error { return d.say(ctx, object{"type": "watch", "sources": tabs}) },
	)
	return d, err
}

func (d dashboard) say(ctx context.Context, message object) error {
	return wsjson.Write(ctx, d.conn, message)
}

// next returns the next frame, or a tab of 0 for the answer to an action.
func (d dashboard) next(ctx context.Context) (tab int, picture []byte, err error) {
	const headerBytes = 12
	for {
		kind, data, err := d.conn.Read(ctx)
		if err != nil {
			return 0, nil, err
		}
		if kind == websocket.MessageBinary && len(data) > headerBytes {
			tab = int(binary.BigEndian.Uint32(data))
			return tab, data[headerBytes:], d.say(ctx, object{"type": "shown", "source": tab})
		}
		var answer struct{ Type, Error string }
		if _ = json.Unmarshal(data, &answer); answer.Error != "" {
			return 0, nil, errors.New(answer.Error)
		} else if answer.Type == "result" {
			return 0, nil, nil
		}
	}
}

// openScene pairs an agent and opens the scene in its tab.
func (l *lab) openScene(ctx context.Context, t *hubTool) (*hubAgent, int, error) {
	agent, err := t.pair(ctx, viaHTTP, wire.PairRequest{})
	if err != nil {
		return nil, 0, err
	}
	reply, err := agent.hub.Do(ctx, wire.Request{Command: "goto", Args: wire.Words{l.site.fresh(scenePage)}})
	return agent, reply.TabID, err
}

func (l *lab) frameRate(count int, target float64) func(context.Context, *hubTool, *sheet) error {
	return func(ctx context.Context, t *hubTool, s *sheet) (err error) {
		agents, tabs := make([]*hubAgent, count), make([]int, count)
		for i := range count {
			if agents[i], tabs[i], err = l.openScene(ctx, t); err != nil {
				return err
			}
		}
		awaitQuiet(ctx)
		for _, agent := range agents {
			if _, err := agent.do(ctx, "click", "#animate"); err != nil {
				return err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, l.window+lapTimeout)
		defer cancel()
		view, err := t.openDashboard(ctx, tabs)
		if err != nil {
			return err
		}
		frames, err := view.countFrames(ctx, count, l.window)
		if err != nil {
			return err
		}
		fewest := frames[tabs[0]]
		for _, tab := range tabs {
			fewest = min(fewest, frames[tab])
		}
		s.judge(atLeast("slowest of "+wire.Count(count, "tab"), float64(fewest)/l.window.Seconds(), target, "fps"))
		return nil
	}
}

// countFrames counts each tab's frames that differ from the one before, once all have shown one.
func (d dashboard) countFrames(ctx context.Context, tabs int, window time.Duration) (map[int]int, error) {
	frames, previous := map[int]int{}, map[int][]byte{}
	for len(previous) < tabs {
		tab, picture, err := d.next(ctx)
		if err != nil {
			return nil, err
		}
		previous[tab] = picture
	}
	for from := time.Now().Add(window / 3); ; {
		tab, picture, err := d.next(ctx)
		if err != nil || time.Since(from) > window {
			return frames, err
		}
		if time.Now().After(from) && !bytes.Equal(picture, previous[tab]) {
			frames[tab]++
		}
		previous[tab] = picture
	}
}

// inputToFrame takes a tab over, and times the way from a key to the frame that shows its effect.
func (l *lab) inputToFrame(ctx context.Context, t *hubTool, s *sheet) error {
	agent, tab, err := l.openScene(ctx, t)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lapTimeout)
	defer cancel()
	view, err := t.openDashboard(ctx, []int{tab})
	if err != nil {
		return err
	}
	err = view.say(ctx, object{"type": "act", "id": 1, "action": "takeover", "fields": url.Values{"agent": {agent.name}}.Encode()})
	for from := tab; err == nil && from != 0; {
		from, _, err = view.next(ctx)
	}
	if err != nil {
		return err
	}
	awaitQuiet(ctx)
	r := result{contender: contender{pairhub, "dashboard"}}
	for i := range cmp.Or(l.reps, 30) {
		var decoding time.Duration
		var this lap
		pause(ctx, 3*frame)
		if err := this.time(func() error {
			key := wire.Input{Kind: wire.KeyDown, Key: "x", Code: "KeyX", KeyCode: 'X'}
			if err := view.say(ctx, object{"type": "input", "source": tab, "input": key}); err != nil {
				return err
			}
			decoding, err = view.awaitShade(ctx, i%2 == 0)
			return err
		}); err != nil {
			return err
		}
		r.times = append(r.times, this.took-decoding)
	}
	s.record(standings{r})
	s.judge(under("input to frame", latency.of(r), 50, "ms"))
	return nil
}

// awaitShade reads frames until one is dark, or light, and says how long that one took to decode.
func (d dashboard) awaitShade(ctx context.Context, dark bool) (time.Duration, error) {
	for {
		_, data, err := d.next(ctx)
		if err != nil {
			return 0, err
		}
		arrived := time.Now()
		picture, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			return 0, err
		}
		corner := picture.Bounds().Max
		if shade, _ := color.GrayModel.Convert(picture.At(corner.X-20, corner.Y-20)).(color.Gray); shade.Y < 128 == dark {
			return time.Since(arrived), nil
		}
	}
}
