package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// sheet is all that one row found.
type sheet struct {
	suite, row string
	results    standings
	verdicts   []verdict
	failures   []error
	notes      []string
}

func (s *sheet) record(results standings) {
	s.results = results
	for _, r := range results {
		if r.err != nil {
			s.failures = append(s.failures, fmt.Errorf("%v: %w", r.contender, r.err))
		}
	}
}

func (s *sheet) judge(verdicts ...verdict) { s.verdicts = append(s.verdicts, verdicts...) }

// report prints each suite's table as it ends, and the verdicts last.
type report struct {
	to      io.Writer
	sheets  []*sheet
	printed int
}

func (r *report) heading(conditions string) { fmt.Fprintf(r.to, "# pairbench\n\n%s\n", conditions) }

func (r *report) add(s *sheet) { r.sheets = append(r.sheets, s) }

func (r *report) endSuite() {
	sheets := r.sheets[r.printed:]
	if r.printed = len(r.sheets); len(sheets) == 0 {
		return
	}
	layout := timingTable
	switch sheets[0].suite {
	case "agents":
		layout = crowdTable
	case "wide":
		layout = wideTable
	}
	r.table(sheets[0].suite, layout(sheets))
}

// finish returns an error if a row failed. A missed target is not a failure.
func (r *report) finish(took time.Duration) error {
	r.endSuite()
	verdicts, notes, failures := [][]string{{"Row", "Target", "Measured", "Verdict"}},
		[][]string{{"Row", "Note"}}, [][]string{{"Row", "Failure"}}
	counts := map[string]int{}
	for _, s := range r.sheets {
		name := s.suite + "/" + s.row
		for _, v := range s.verdicts {
			counts[v.outcome]++
			verdicts = append(verdicts, []string{name, v.target, v.measured, v.outcome})
		}
		for _, note := range s.notes {
			notes = append(notes, []string{name, note})
		}
		for _, err := range s.failures {
			failures = append(failures, []string{name, err.Error()})
		}
	}
	r.table("Targets", verdicts)
	r.table("Notes", notes)
	r.table("Failures", failures)
	fmt.Fprintf(r.to, "\n%d met, %d missed, %d not judged, %s, in %v.\n",
		counts[met], counts[missed], counts[unjudged], wire.Count(len(failures)-1, "failure"), took.Round(time.Second))
	if len(failures) > 1 {
		return fmt.Errorf("%s", wire.Count(len(failures)-1, "failure"))
	}
	return nil
}

// table prints lines, of which the first is the header, unless that is all.
func (r *report) table(title string, lines [][]string) {
	if len(lines) < 2 {
		return
	}
	fmt.Fprintf(r.to, "\n## %s\n\n", title)
	for i, line := range lines {
		for column := range lines[0] {
			text := ""
			if column < len(line) {
				text = cell(line[column])
			}
			fmt.Fprintf(r.to, "| %s ", text)
		}
		fmt.Fprintln(r.to, "|")
		if i == 0 {
			fmt.Fprintln(r.to, strings.Repeat("|-", len(line))+"|")
		}
	}
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`).Replace(wire.OneLine(text, 400))
}

func timeCells(r result) []string {
	return []string{strconv.Itoa(len(r.times)), figure(latency.of(r)), figure(ms(r.times.percentile(95)))}
}

func byteCell(r result) string {
	if r.bytes == 0 {
		return ""
	}
	return strconv.Itoa(r.bytes)
}

// ratioCell is a result's time as a multiple of the best of others.
func ratioCell(r result, others standings) string {
	if best, found := others.best(latency); found {
		return figure(latency.lead(best, r))
	}
	return ""
}

// resultLines makes a line of each result, with cells after the row and the tool.
func resultLines(sheets []*sheet, header []string, cells func(*sheet, result) []string) [][]string {
	lines := [][]string{append([]string{"Row", "Tool", "n", "Median ms", "p95 ms"}, header...)}
	for _, s := range sheets {
		for _, r := range s.results {
			figures := []string{"failed"}
			if r.err == nil {
				figures = append(timeCells(r), cells(s, r)...)
			}
			lines = append(lines, append([]string{s.row, r.String()}, figures...))
		}
	}
	return lines
}

func timingTable(sheets []*sheet) [][]string {
	return resultLines(sheets, []string{"Bytes", "Time / floor", "Time / better peer"}, func(s *sheet, r result) []string {
		return []string{byteCell(r), ratioCell(r, s.results.of(floor)), ratioCell(r, s.results.peers())}
	})
}

func crowdTable(sheets []*sheet) [][]string {
	return resultLines(sheets, []string{"Commands/s", "Slowest / fastest", "PSS MB"}, func(_ *sheet, r result) []string {
		return []string{figure(r.rate), figure(r.fairness), figure(r.memory)}
	})
}

// distance is the milliseconds that pairhub adds to the floor. A command that
// asks nothing of the browser has no floor, so all of its time counts.
func (s standings) distance() float64 {
	own, _ := s.subject()
	base, _ := s.of(floor).best(latency)
	return latency.of(own) - latency.of(base)
}

// wideTable has a line for each command, the farthest from the floor first.
func wideTable(sheets []*sheet) [][]string {
	sheets = slices.DeleteFunc(slices.Clone(sheets), func(s *sheet) bool { return len(s.results) == 0 })
	slices.SortStableFunc(sheets, func(a, b *sheet) int { return cmp.Compare(b.results.distance(), a.results.distance()) })
	columns := append([]string{viaCDP}, allInterfaces...)
	lines := [][]string{slices.Concat(
		[]string{"Row", "Over floor ms", "Time / floor", "n", "Median ms", "p95 ms", "Bytes", "floor"}, allInterfaces)}
	for _, s := range sheets {
		line := []string{s.row, "", "", "", "", "", ""}
		if own, measured := s.results.subject(); measured {
			line = slices.Concat([]string{s.row, figure(s.results.distance()), ratioCell(own, s.results.of(floor))},
				timeCells(own), []string{byteCell(own)})
		}
		medians := make([]string, len(columns))
		for _, r := range s.results {
			column := slices.Index(columns, r.via)
			if medians[column] = figure(latency.of(r)); r.err != nil {
				medians[column] = "failed"
			}
		}
		lines = append(lines, append(line, medians...))
	}
	return lines
}
