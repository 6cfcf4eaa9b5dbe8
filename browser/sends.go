package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// sendLimit is how long an action waits for the answer to what it has sent.
	sendLimit = 5 * time.Second
	// bodyLimit is the wait for the rest of an answer. A stream has no end, and
	// Chromium may report none for a body that the page does not read.
	bodyLimit = 300 * time.Millisecond
	// aftermath is how long after its reply an action still counts as the cause of a request.
	aftermath = 100 * time.Millisecond
	// keptFetches bounds each list of requests in sends.
	keptFetches = 64
	// comparedBodyBytes is the largest body that Chromium tells us, to know a poll by.
	comparedBodyBytes = 4 << 10
)

// sends tells the requests that an action has made a page's scripts send from
// those that the page makes anyway. Chromium does not say which is which.
type sends struct {
	// prompted are an action's, and have not been waited for. unprompted are the page's latest own.
	prompted, unprompted []*request
	stage                sendStage
	// actedAt is when the latest action began, and repliedAt when it ended.
	actedAt, repliedAt time.Time
}

type sendStage uint8

const (
	stageIdle sendStage = iota
	stageActing
	// stageFollowing is the wait for answers, from which more requests may follow.
	stageFollowing
)

// maySend reports whether a command is one with which people submit things.
func maySend(command string) bool {
	switch command {
	case "click", "press", "type", "select", "check", "uncheck", "upload", "drag", "dialog-accept":
		return true
	}
	return false
}

func (r *request) changesSomething() bool {
	return r.method != "GET" && r.method != "HEAD" && r.method != "OPTIONS"
}

func (r *request) isAnswered() bool { return r.over || r.status != 0 }

func (r *request) route() string {
	route, _, _ := strings.Cut(r.url, "?")
	return route
}

// sortFetch files a script's request. redirected is the one that it goes on from, or nil.
func (t *tab) sortFetch(r, redirected *request, documentURL string) {
	s := &t.sends
	switch {
	case redirected != nil:
		r.prompted = redirected.prompted
	case !strings.HasPrefix(r.url, "http") || !sameSite(r.url, documentURL):
		return
	case s.stage == stageActing:
		r.prompted = r.changesSomething() && !s.isPoll(r)
	case s.stage == stageFollowing:
		r.prompted = s.isNews(r)
	case time.Since(s.repliedAt) < aftermath:
		r.prompted = r.changesSomething() && s.isNews(r)
	}
	list := &s.unprompted
	if r.prompted {
		list = &s.prompted
	}
	*list = append((*list)[max(0, len(*list)+1-keptFetches):], r)
}

// isNews reports whether the page has asked nothing of the request's route by itself.
func (s *sends) isNews(r *request) bool {
	return !slices.ContainsFunc(s.unprompted, func(own *request) bool { return own.route() == r.route() })
}

// isPoll reports whether a request repeats what the page keeps sending, or takes
// the place of one that it had open. The route alone does not tell, since some
// sites have one for everything.
func (s *sends) isPoll(r *request) bool {
	repeats := 0
	for _, own := range s.unprompted {
		if own.method != r.method || own.route() != r.route() {
			continue
		}
		if ended := own.began.Add(own.took); own.over && ended.After(s.actedAt) && r.began.Sub(ended) < aftermath {
			return true
		}
		if own.body == r.body && !r.bodyUnknown {
			repeats++
		}
	}
	return repeats > 1
}

// beginAction makes the requests from now on the action's. The result ends that.
func (t *turn) beginAction() (end func()) {
	t.update(func() { t.sends.stage, t.sends.actedAt = stageActing, time.Now() })
	document := locked(t.browser, func() *navigation { return t.document })
	return func() {
		t.update(func() {
			if t.sends.stage = stageIdle; t.document == document {
				t.sends.repliedAt = time.Now()
			}
		})
	}
}

// awaitSends waits for the answers to what an action has sent, and for the page
// to draw them or go where they lead. It costs nothing if nothing was sent.
func (t *turn) awaitSends(ctx context.Context) error {
	deadline := time.Now().Add(sendLimit)
	defer t.update(func() { t.sends.stage, t.sends.prompted = stageIdle, nil })
	for range fetchRounds {
		var sent []*request
		var document *navigation
		t.update(func() {
			sent, document = t.sends.prompted, t.document
			t.sends.stage, t.sends.prompted = stageFollowing, nil
		})
		if len(sent) == 0 {
			break
		}
		all := func(holds func(*request) bool) func() bool {
			return func() bool { return !slices.ContainsFunc(sent, func(r *request) bool { return !holds(r) }) }
		}
		answered := t.awaitBriefly(ctx, time.Until(deadline), all((*request).isAnswered))
		if answered {
			t.awaitBriefly(ctx, bodyLimit, all(func(r *request) bool { return r.over }))
		}
		t.update(func() { t.remarkOn(sent) })
		if !answered {
			break
		}
		if err := t.letPageReact(ctx); err != nil || locked(t.browser, func() bool { return t.document != document }) {
			return err
		}
	}
	return nil
}

// remarkOn tells of the first request that has not ended well, which a page may not show.
func (t *turn) remarkOn(sent []*request) {
	t.fetches = slices.DeleteFunc(t.fetches, func(r *request) bool { return r.prompted })
	for _, r := range sent {
		subject := "The page's " + r.method + " to " + showURL(r.route())
		switch {
		case t.remark != "" || !r.changesSomething():
		case !r.isAnswered():
			t.remark = subject + " is still running. Do not send it again: `wait` for its result, or see `network`."
		case r.status >= 400:
			t.remark = fmt.Sprintf("%s was answered with status %d.", subject, r.status)
		case r.status == 0 && r.failure != errorAborted && r.failure != abandoned:
			t.remark = subject + " failed: " + r.failure
		}
	}
}

// awaitLateSends keeps a command from overtaking what a timer sent just after
// the reply to the action before it.
func (t *turn) awaitLateSends(ctx context.Context) {
	isOpen := func(r *request) bool { return !r.over }
	var pending bool
	t.update(func() {
		if pending = slices.ContainsFunc(t.sends.prompted, isOpen); !pending {
			t.sends.prompted = nil
		}
	})
	if pending {
		_ = t.awaitSends(ctx) // A navigation that fails is not this command's.
		t.update(func() { t.before = t.latest })
	}
}
