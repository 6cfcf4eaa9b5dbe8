package main

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func took(tool, via string, milliseconds time.Duration) result {
	return result{contender: contender{tool, via}, times: samples{milliseconds * time.Millisecond}}
}

func TestMedianAndPercentilesIgnoreOrder(t *testing.T) {
	equal(t, samples{9, 1, 5}.median(), 5)
	equal(t, samples{8, 2, 4, 100}.median(), 6)
	var hundred samples
	for n := range 100 {
		hundred = append(hundred, time.Duration(100-n))
	}
	equal(t, hundred.percentile(95), 95)
	equal(t, hundred.percentile(99), 99)
	equal(t, samples{3, 1, 2}.percentile(95), 3)
	equal(t, samples{}.median()+samples{}.percentile(95), 0)
}

func TestFiguresKeepThreeDigits(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.04567: "0.0457", -1.234: "-1.23", 56.78: "56.8", 12345.6: "12346"} {
		equal(t, figure(value), want)
	}
}

func TestTargetsAreJudgedAgainstTheBetterPeer(t *testing.T) {
	row := standings{took(floor, viaCDP, 1), took(pairhub, viaWS, 10), took(agentBrowser, viaSocket, 90), took(playwright, viaMCP, 50)}
	equal(t, row.faster(5).outcome, met)
	equal(t, row.faster(5.1).outcome, missed)
	equal(t, row.against(row.of(floor), latency, 1/1.5, "").outcome, missed)

	row[1].rate, row[2].rate, row[3].rate = 300, 200, 100
	equal(t, row.against(row.peers(), throughput, 1.5, "").outcome, met)
	equal(t, row.against(row.peers(), throughput, 2, "").outcome, missed)
}

func TestALuckyInterfaceDoesNotMeetATarget(t *testing.T) {
	row := standings{took(pairhub, viaWS, 20), took(pairhub, viaHTTP, 5), took(agentBrowser, viaSocket, 50)}
	equal(t, row.faster(5).outcome, missed)
}

func TestAFailedOrMissingContenderLeavesATargetUnjudged(t *testing.T) {
	for failing := range 3 {
		row := standings{took(pairhub, viaWS, 1), took(agentBrowser, viaSocket, 90), took(playwright, viaMCP, 50)}
		row[failing].err = errors.New("broke")
		equal(t, row.faster(5).outcome, unjudged)
	}
	equal(t, standings{took(pairhub, viaWS, 1)}.faster(5).outcome, unjudged)
}

func TestLimitsHoldAtTheirEdges(t *testing.T) {
	equal(t, under("", 5, 5, "").outcome, missed)
	equal(t, atLeast("", 30, 30, "").outcome, met)
	equal(t, steady("", 2, 3, "").outcome, met)
	equal(t, steady("", 2, 3.1, "").outcome, missed)
}

func TestRepsOverrideAPlansBudget(t *testing.T) {
	p := plan{least: 2, most: 5, budget: time.Second}
	equal(t, p.wantsMore(0, 1, time.Hour), true)
	equal(t, p.wantsMore(0, 2, time.Hour), false)
	equal(t, p.wantsMore(0, 5, 0), false)
	equal(t, p.wantsMore(9, 8, time.Hour), true)
	equal(t, p.wantsMore(1, 1, 0), false)
}

func TestWideRowsAreSortedByDistanceFromTheFloor(t *testing.T) {
	lines := wideTable([]*sheet{
		{row: "near", results: standings{took(floor, viaCDP, 99), took(pairhub, viaWS, 100)}},
		{row: "far", results: standings{took(floor, viaCDP, 1), took(pairhub, viaWS, 20)}},
		{row: "floorless", results: standings{took(pairhub, viaWS, 5)}},
	})
	equal(t, lines[1][0]+" "+lines[2][0]+" "+lines[3][0], "far floorless near")
}

func TestAFailureIsReportedInItsCellAndFailsTheRun(t *testing.T) {
	var printed strings.Builder
	out, s := &report{to: &printed}, &sheet{suite: "action", row: "click"}
	s.record(standings{{contender: contender{pairhub, viaWS}, err: errors.New("a|b\nc")}})
	out.add(s)
	equal(t, out.finish(0) != nil, true)
	equal(t, expect(printed.String(), "| click | pairhub ws | failed |"), nil)
	equal(t, expect(printed.String(), `| action/click | pairhub ws: a\|b c |`), nil)
}

func TestASubscriberNoticesLostAndRepeatedEvents(t *testing.T) {
	s := subscriber{last: 4}
	s.scan([]byte(`{"events":[{"seq":5,"type":"command.started"},{"seq":6,"type":"command.finished"}]}`), time.Now())
	equal(t, [3]int{int(s.last), s.faults, len(s.starts)}, [3]int{6, 0, 1})
	s.scan([]byte(`{"events":[{"seq":8,"type":"x"},{"seq":8,"type":"x"}]}`), time.Now())
	equal(t, s.faults, 2)
}

func TestUnknownChoicesAndOtherMachinesAreRefused(t *testing.T) {
	for _, arg := range []string{"--tools=chrome", "--suites=", "--rows=(", "--reps=-1", "--url=http://localhost.a.test/", "click"} {
		equal(t, errorOf(parseOptions([]string{arg})) != nil, true)
	}
	equal(t, errorOf(parseOptions([]string{"--url=http://git.localhost:3000/", "--tools=pairhub"})), nil)
}
