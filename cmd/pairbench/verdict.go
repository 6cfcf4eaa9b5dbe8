package main

import (
	"fmt"
	"slices"
)

// The outcomes of a target.
const (
	met    = "met"
	missed = "**missed**"
	// unjudged says that a figure which the target needs was left out, or failed.
	unjudged = "not judged"
)

// noise is the ratio below which two timings count as the same.
const noise = 1.5

type verdict struct{ target, measured, outcome string }

func judge(target string, good bool, format string, figures ...any) verdict {
	v := verdict{target, fmt.Sprintf(format, figures...), missed}
	if good {
		v.outcome = met
	}
	return v
}

func under(what string, value, limit float64, unit string) verdict {
	return judge(fmt.Sprintf("%s under %v %s", what, limit, unit), value < limit, "%s %s", figure(value), unit)
}

func atLeast(what string, value, limit float64, unit string) verdict {
	return judge(fmt.Sprintf("%s at least %.0f %s", what, limit, unit), value >= limit, "%s %s", figure(value), unit)
}

// steady judges a cost that should not grow with the load.
func steady(what string, light, heavy float64, unit string) verdict {
	return judge(fmt.Sprintf("%s within %vx", what, noise), heavy <= light*noise,
		"%s %s, from %s (%sx)", figure(heavy), unit, figure(light), figure(heavy/light))
}

// result is what one contender did in one row.
type result struct {
	contender
	times samples
	// bytes is the size of what the agent has to read.
	bytes int
	// rate, fairness and memory are set in rows of many agents.
	rate, fairness, memory float64
	err                    error
}

// metric is a figure of a result.
type metric struct {
	of           func(result) float64
	unit         string
	moreIsBetter bool
}

var (
	latency    = metric{of: func(r result) float64 { return ms(r.times.median()) }, unit: "ms"}
	size       = metric{of: func(r result) float64 { return float64(r.bytes) }, unit: "bytes"}
	throughput = metric{of: func(r result) float64 { return r.rate }, unit: "commands/s", moreIsBetter: true}
	footprint  = metric{of: func(r result) float64 { return r.memory }, unit: "MB"}
)

// lead is how many times better a is than b.
func (m metric) lead(a, b result) float64 {
	if m.moreIsBetter {
		return m.of(a) / m.of(b)
	}
	return m.of(b) / m.of(a)
}

// standings are the results of one row.
type standings []result

func (s standings) where(keep func(result) bool) standings {
	return slices.DeleteFunc(slices.Clone(s), func(r result) bool { return !keep(r) })
}

func (s standings) of(tools ...string) standings {
	return s.where(func(r result) bool { return slices.Contains(tools, r.tool) })
}

func (s standings) peers() standings { return s.of(agentBrowser, playwright) }

// best finds none if any of them failed, since that one may have been the best.
func (s standings) best(m metric) (best result, found bool) {
	for i, r := range s {
		if r.err != nil {
			return result{}, false
		}
		if i == 0 || m.lead(r, best) > 1 {
			best = r
		}
	}
	return best, len(s) > 0
}

// subject is pairhub over its lightest interface. To take whichever came out
// fastest would give it several draws against each peer's one.
func (s standings) subject() (result, bool) {
	own := s.of(pairhub)
	if len(own) == 0 {
		return result{}, false
	}
	return own[0], own[0].err == nil
}

// against judges whether pairhub is factor times better than the best of rivals.
func (s standings) against(rivals standings, m metric, factor float64, target string) verdict {
	own, measured := s.subject()
	rival, found := rivals.best(m)
	if !measured || !found {
		return verdict{target: target, outcome: unjudged}
	}
	lead := m.lead(own, rival)
	comparison := figure(lead) + "x better"
	if lead < 1 {
		comparison = figure(1/lead) + "x worse"
	}
	return judge(target, lead >= factor, "%s %s (%s) against %s (%s): %s",
		figure(m.of(own)), m.unit, own.via, figure(m.of(rival)), rival.tool, comparison)
}

func (s standings) faster(factor float64) verdict {
	return s.against(s.peers(), latency, factor, fmt.Sprintf("%vx faster than the better peer", factor))
}
