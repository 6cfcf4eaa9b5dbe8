package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// step runs one command as a part of this one, through the same checks.
func (t *task) step(ctx context.Context, index int, request wire.Request) wire.Step {
	submit := func(ctx context.Context) (Pending, error) {
		return (&task{Caller: t.Caller, parent: t}).submit(ctx, request)
	}
	reply, err := t.dispatch(ctx, request, submit)()
	step := wire.Step{Index: index, Command: wire.OneLine(request.Command, 40), Status: statusOf(err)}
	if err != nil {
		step.Error = wire.AsError(err)
	} else {
		step.Reply = &reply
	}
	return step
}

func stepText(step wire.Step) string {
	if step.Error != nil {
		return joinLines("ERROR: "+step.Message, step.Hint)
	}
	return step.Result
}

func (t *task) chain(ctx context.Context) (outcome, error) {
	var result outcome
	var parts []string
	tabID, size := t.tabID, 0
	if t.tab != nil {
		t.followed = t.tab.id
	}
	for i, request := range t.steps {
		request.TabID = tabID
		step := t.step(ctx, i, request)
		if t.progress.Step != nil {
			t.progress.Step(step)
		}
		parts = append(parts, fmt.Sprintf("[%s] %s", step.Command, stepText(step)))
		size += len(parts[i])
		if step.Error == nil {
			result.stored, result.effects = append(result.stored, step.Files...), append(result.effects, step.Effects...)
		} else {
			result.failedSteps++
		}
		moves := movesToAnotherTab(request)
		if moves && step.Error == nil {
			tabID, t.followed = 0, step.TabID
		} else if command.Find(request.Command).Name == "state" {
			t.followed = 0 // Loading one opens tabs.
		}
		// Steps that were meant for another tab must not land in this one.
		stops := step.Error != nil && (t.call.Args.Has("bail") || moves) || ctx.Err() != nil || size > wire.MaxResultBytes
		if left := len(t.steps) - i - 1; stops && left > 0 {
			parts = append(parts, fmt.Sprintf("Stopped: %s did not run.", wire.Count(left, "step")))
			break
		}
	}
	result.Text = strings.Join(parts, "\n\n")
	if ctx.Err() != nil {
		failure := *wire.AsError(context.Cause(ctx))
		failure.Hint = joinLines(failure.Hint, result.Text)
		return outcome{}, &failure
	}
	return result, nil
}

func movesToAnotherTab(request wire.Request) bool {
	name := command.Find(request.Command).Name
	return name == "newtab" || name == "tab"
}

// Batch runs commands one after another, past failures. It counts once against
// the rate limit. A requestID covers each command that has none of its own.
func (c *Caller) Batch(ctx context.Context, requests []wire.Request, requestID string) ([]wire.Step, error) {
	switch {
	case len(requests) == 0:
		return nil, wire.Usage(`"commands" must be a non-empty array`, `Send {"commands":[{"command":"url"}]}.`)
	case len(requests) > wire.MaxSteps:
		return nil, wire.Usage(fmt.Sprintf("Max %d commands per batch", wire.MaxSteps), "Split it.")
	}
	batch := &task{Caller: c}
	if err := c.spendRate(); err != nil {
		return nil, batch.refuse(wire.Request{Command: "batch"}, err)
	}
	steps := make([]wire.Step, len(requests))
	size := 0
	for i, request := range requests {
		if size > wire.MaxResultBytes {
			tooMuch := wire.Fail(wire.CodeTooLarge, "Not run: the batch's results are over the size limit", "Send it again alone.")
			steps[i] = wire.Step{Index: i, Command: request.Command, Status: statusOf(tooMuch), Error: tooMuch}
			continue
		}
		if requestID != "" {
			request.RequestID = cmp.Or(request.RequestID, fmt.Sprintf("%s/%d", requestID, i))
		}
		steps[i] = batch.step(ctx, i, request)
		size += len(stepText(steps[i]))
	}
	return steps, nil
}

func (t *task) tabEach(ctx context.Context) (outcome, error) {
	words := t.call.Args["command"]
	request := wire.Request{Command: words[0], Args: words[1:]}
	call, err := t.permit(request)
	if err != nil {
		return outcome{}, err
	}
	if call.Turn == command.NoTab {
		return outcome{}, wire.Usage("`"+call.Name+"` does not act on a tab", "Run it by itself.")
	}
	type row struct {
		TabID  int    `json:"tabId"`
		URL    string `json:"url"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Output string `json:"output"`
	}
	rows := []row{}
	t.hub.mu.Lock()
	for _, each := range t.hub.tabsWhere(func(each *tab) bool { return each.owner == t.member && !each.private }) {
		rows = append(rows, row{TabID: each.id, URL: each.url, Title: each.title})
	}
	t.hub.mu.Unlock()
	for i := range rows {
		request.TabID = rows[i].TabID
		step := t.step(ctx, i, request)
		rows[i].Status, rows[i].Output = step.Status, stepText(step)
	}
	report, err := json.MarshalIndent(map[string]any{
		"command": call.Name, "args": request.Args, "total": len(rows), "results": rows,
	}, "", "  ")
	return outcome{Outcome: wire.Outcome{Text: string(report)}, isJSON: true}, cmp.Or(err, context.Cause(ctx))
}
