package hub

import (
	"context"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

func (t *task) handoff(ctx context.Context) (outcome, error) {
	h, m := t.hub, t.member
	if err := h.openTab(ctx, t.tab, true); err != nil {
		return outcome{}, err
	}
	message := wire.OneLine(wire.Redact(t.call.Args.Text("message")), 500)
	h.mu.Lock()
	h.dropNeeds(func(n *need) bool { return n.member == m && n.Kind == NeedHandoff })
	h.addNeed(m, Need{Kind: NeedHandoff, TabID: t.tab.id, Detail: message})
	h.mu.Unlock()
	h.record(m, wire.Event{Type: wire.HandoffRequested, TabID: t.tab.id, Detail: message})
	return said("HANDOFF: the dashboard asks the person to take over tab %d. Run `resume` to wait until they hand it back.",
		t.tab.id), nil
}

func (t *task) resume(ctx context.Context) (outcome, error) {
	if err := t.awaitHandBack(ctx); err != nil {
		return outcome{}, err
	}
	t.hub.mu.Lock()
	_, noTab := t.hub.tabFor(t.member, t.member.current[t.workspace])
	t.hub.mu.Unlock()
	if noTab != nil && t.tabID == 0 || !t.May(command.Find("snapshot")) {
		return said("RESUMED"), nil
	}
	step := t.step(ctx, 0, wire.Request{Command: "snapshot", Args: wire.Words{"-i"}, TabID: t.tabID})
	result := said("RESUMED\n%s", stepText(step))
	if step.Reply != nil {
		result.effects = step.Effects
	}
	return result, nil
}

func (t *task) awaitHandBack(ctx context.Context) error {
	h, m := t.hub, t.member
	patience := time.NewTimer(time.Duration(t.call.Args.Int("timeout")) * time.Millisecond)
	defer patience.Stop()
	for {
		h.mu.Lock()
		waits := m.pausedBy(nil) != nil || m.profile.takenOver || h.hasNeed(m, NeedHandoff, func(*need) bool { return true })
		changed := m.changed
		h.mu.Unlock()
		if !waits {
			return nil
		}
		select {
		case <-changed:
		case <-patience.C:
			return wire.Fail(wire.CodePaused, "The operator has not handed the browser back yet", "Run `resume` again to keep waiting.")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
