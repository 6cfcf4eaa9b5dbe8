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
		hue, taken := hueOf(a.ClientID), slices.Collect(maps.Values(p.given))
		for tries := 0; tries < hues && slices.Contains(taken, hue); tries++ {
			hue = (hue + 3) % hues
		}
		p.given[a.ClientID] = hue
	}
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
