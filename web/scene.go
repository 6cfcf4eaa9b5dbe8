package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"pairhub/hub"
	"pairhub/hub/wire"
)

// scene is all that one rendering of a page shows.
type scene struct {
	hub.Overview
	panel   bool
	palette *palette
	// looking is the page's own state: the agent and tab on stage, the agent
	// just invited, and the feed's agent and tab.
	looking url.Values
	// joined says that the invited agent has used its key.
	joined bool
}

// scene reads the hub's state. joined remembers the invitation that was last seen accepted.
func (v *viewer) scene(joined *string) scene {
	v.mu.Lock()
	s := scene{panel: v.surface == surfacePanel, palette: v.palette, looking: v.looking}
	v.mu.Unlock()
	s.Overview = v.operator.Overview()
	v.palette.assign(v.operator)
	if name, id := s.looking.Get("invited"), s.looking.Get("invitation"); s.agent(name) != nil && s.key(name) == nil {
		if s.joined = *joined == id || v.hasJoined(name); s.joined {
			*joined = id
		}
	}
	return s
}

// hasJoined tells a key that was used from one that lapsed while an earlier pairing of that name lives on.
func (v *viewer) hasJoined(name string) bool {
	var latest wire.Event
	_, _ = v.operator.History(v.ctx, 0, 1, func(encoded []byte) bool {
		latest = decode(encoded)
		return latest.Agent == name && (latest.Type == wire.AgentPaired || latest.Type == wire.AgentInvited)
	})
	return latest.Type == wire.AgentPaired
}

func (s scene) waiting() int { return len(s.Requests) + len(s.Needs) }

// queue puts what waits in order of arrival, so that a newcomer never moves a button under the pointer.
func (s scene) queue() (items []templ.Component) {
	for requests, needs := s.Requests, s.Needs; len(requests)+len(needs) > 0; {
		if len(needs) == 0 || len(requests) > 0 && requests[0].Since.Before(needs[0].Since.Truncate(time.Millisecond)) {
			id := "request-" + requests[0].Code
			items, requests = append(items, part(id, pairingRequest(id, s, requests[0]))), requests[1:]
		} else {
			id := "need-" + strconv.Itoa(needs[0].ID)
			items, needs = append(items, part(id, need(id, s, needs[0]))), needs[1:]
		}
	}
	return items
}

// paired lists the agents that hold a token.
func (s scene) paired() []hub.AgentView {
	return slices.DeleteFunc(slices.Clone(s.Agents), func(a hub.AgentView) bool { return a.Pending })
}

// keys lists the setup keys that nobody has used yet.
func (s scene) keys() []hub.AgentView {
	return slices.DeleteFunc(slices.Clone(s.Agents), func(a hub.AgentView) bool { return !a.Pending })
}

// onWall adds the operator to the agents, once their own commands have a tab.
func (s scene) onWall() []hub.AgentView {
	own := s.Operator
	own.Tabs = slices.DeleteFunc(slices.Clone(own.Tabs), func(t hub.TabView) bool { return t.Private })
	if !slices.ContainsFunc(own.Tabs, func(t hub.TabView) bool { return t.Current }) {
		return s.paired()
	}
	return append(s.paired(), own)
}

func (s scene) agent(name string) *hub.AgentView { return named(s.onWall(), name) }
func (s scene) key(name string) *hub.AgentView   { return named(s.keys(), name) }
func (s scene) staged() *hub.AgentView           { return s.agent(s.looking.Get("stage")) }

func named(agents []hub.AgentView, name string) *hub.AgentView {
	return find(agents, func(a hub.AgentView) bool { return a.ClientID == name })
}

func (s scene) requestOf(name string) *wire.PairingRequest {
	return find(s.Requests, func(r wire.PairingRequest) bool { return r.Agent == name })
}

func find[T any](items []T, wanted func(T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return &items[i]
	}
	return nil
}

func (s scene) allPaused() bool {
	return !slices.ContainsFunc(s.paired(), func(a hub.AgentView) bool { return !a.Paused })
}

// tabOf picks the tab to show: the one asked for, else the one where the agent works.
func tabOf(a hub.AgentView, asked string) *hub.TabView {
	shown := slices.DeleteFunc(slices.Clone(a.Tabs), func(t hub.TabView) bool { return t.Private })
	working := cmp.Or(a.Running, a.Last, &wire.Event{}).TabID
	return cmp.Or(
		find(shown, func(t hub.TabView) bool { return strconv.Itoa(t.ID) == asked }),
		find(shown, func(t hub.TabView) bool { return t.ID == working }),
		find(shown, func(t hub.TabView) bool { return t.Current }),
		find(shown, func(hub.TabView) bool { return true }),
	)
}

// state is an agent's condition, as a class and in words.
func (s scene) state(a hub.AgentView) (class, words string) {
	const stillWorking = 3 * time.Second
	switch {
	case a.TakenOver:
		return "yours", "You have control"
	case a.Paused:
		return "paused", "Paused"
	case slices.ContainsFunc(s.Needs, func(n hub.Need) bool { return n.Agent == a.ClientID && n.Kind != hub.NeedHost }):
		return "waiting", "Needs you"
	case a.Running != nil || a.Last != nil && time.Since(a.Last.Time.Time) < stillWorking:
		return "working", "Working"
	}
	return "idle", "Idle"
}

// markOf is the element that was just acted on, or nil.
func markOf(a hub.AgentView, t hub.TabView) *wire.Box {
	const shownFor = 2500 * time.Millisecond
	if a.TakenOver || t.Acted == nil || t.Acted.Target == nil || time.Since(t.Acted.Time.Time) > shownFor {
		return nil
	}
	return &t.Acted.Target.Box
}

// filterAgents lists the names to filter by. A chosen one stays after its agent has gone.
func (s scene) filterAgents() []string {
	names := []string{wire.Operator}
	for _, a := range s.Agents {
		names = append(names, a.ClientID)
	}
	return sortedSet(append(names, s.looking["agent"]...))
}

func (s scene) filterTabs() []int {
	chosen, _ := strconv.Atoi(s.looking.Get("tab"))
	ids := []int{chosen}
	for _, a := range s.onWall() {
		for _, t := range a.Tabs {
			ids = append(ids, t.ID)
		}
	}
	return sortedSet(ids)
}

// sortedSet also drops the zero value.
func sortedSet[T cmp.Ordered](items []T) []T {
	var zero T
	slices.Sort(items)
	return slices.DeleteFunc(slices.Compact(items), func(item T) bool { return item == zero })
}

// idOf makes an element's id from any name.
func idOf(kind, name string) string { return fmt.Sprintf("%s-%x", kind, name) }

// fields spells pairs of name and value as a form would.
func fields(pairs ...any) string {
	values := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		values.Add(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return values.Encode()
}

func displayName(name string) string {
	if name == wire.Operator {
		return "You"
	}
	return name
}

func initial(name string) string {
	for _, letter := range displayName(name) {
		return strings.ToUpper(string(letter))
	}
	return "?"
}
