package web

import (
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"sync"

	"pairhub/hub"
	"pairhub/hub/wire"
)

// hues is how many colours the stylesheet has for agents.
const hues = 10

// palette gives each agent a colour that it keeps, and that no other has while any is free.
type palette struct {
	mu    sync.Mutex
	given map[string]int
}

// assign catches up with who is paired.
func (p *palette) assign(operator *hub.Operator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	agents := operator.Agents()
	if p.given == nil {
		p.given = map[string]int{}
	}
	maps.DeleteFunc(p.given, func(name string, _ int) bool {
		return !slices.ContainsFunc(agents, func(a wire.AgentInfo) bool { return a.ClientID == name })
	})
	for _, a := range agents {
		if _, has := p.given[a.ClientID]; has {
			continue
		}
		own := hueOf(a.ClientID)
		best := own
		for step := range hues {
			if hue := (own + step) % hues; p.room(hue) > p.room(best) {
				best = hue
			}
		}
		p.given[a.ClientID] = best
	}
}

// room is how far round the colour wheel the nearest hue in use is, as far as that matters.
func (p *palette) room(hue int) int {
	const distinct = 2
	room := distinct
	for _, used := range p.given {
		room = min(room, (hue-used+hues)%hues, (used-hue+hues)%hues)
	}
	return room
}

// class names the style that colours an agent.
func (p *palette) class(name string) string {
	if name == wire.Operator || name == "" {
		return "hue-none"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	hue, has := p.given[name]
	if !has {
		hue = hueOf(name)
	}
	return "hue-" + strconv.Itoa(hue)
}

func hueOf(name string) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	return int(hash.Sum32() % hues)
}
