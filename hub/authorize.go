package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// authorize parses the request and makes every check that needs no tab. No
// handler checks a permission.
func (t *task) authorize(request wire.Request) (err error) {
	t.tabID = request.TabID
	if t.call, err = t.permit(request); err != nil {
		return err
	}
	if t.call.Name == "chain" {
		if t.steps, err = t.permitChain(); err != nil {
			return err
		}
	}
	if t.parent == nil {
		return t.spendRate()
	}
	return nil
}

func (c *Caller) spendRate() error {
	if c.IsOperator() {
		return nil
	}
	return c.hub.registry.Admit(c.member.id)
}

// permit checks the listener, the scopes and the addresses. Where parsing
// succeeded it returns the call even with an error, for the log.
func (c *Caller) permit(request wire.Request) (command.Call, error) {
	spec := command.Find(request.Command)
	if err := c.permitCommand(spec, request); err != nil {
		return command.Call{}, err
	}
	call, err := spec.Parse(request.Args)
	if err != nil {
		return call, err
	}
	for _, param := range spec.Params {
		if param.Scope != "" && call.Args.Has(param.Name) && !c.IsOperator() && !c.member.grant().Scopes.Has(param.Scope) {
			return call, wire.Fail(wire.CodeScope,
				fmt.Sprintf(`"--%s" writes to disk and requires the %q scope`, param.Name, param.Scope), c.scopeHint())
		}
	}
	if call.Args.Has("snapshot") && !c.May(command.Find("snapshot")) {
		return call, wire.Fail(wire.CodeScope, `"--snapshot" requires the "read" scope`, c.scopeHint())
	}
	for _, address := range call.URLs() {
		if err := c.permitURL(address); err != nil {
			return call, err
		}
	}
	return call, nil
}

func (c *Caller) permitCommand(spec *command.Spec, request wire.Request) error {
	name := wire.OneLine(request.Command, 40)
	if name == "" {
		return wire.Usage(`Missing "command" field`, `Send {"command":"help"} for the list.`)
	}
	if strings.EqualFold(name, "batch") {
		return wire.Usage("Nested batch commands are not allowed", "POST /batch takes a list; `chain` is the command for one.")
	}
	var unknown string
	if spec == nil {
		if c.IsOperator() {
			return command.Unknown(name)
		}
		unknown = command.Unknown(name).Message + " "
	}
	if c.tunnel && (spec == nil || !spec.Tunnel || namesOutFile(request.Args)) {
		onTunnel := command.Names(func(s *command.Spec) bool { return s.Tunnel })
		return wire.Fail(wire.CodeTunnel, fmt.Sprintf("Command '%s' is not allowed over the tunnel surface", name),
			unknown+"Tunnel commands: "+strings.Join(onTunnel, ", ")+". None takes --out.")
	}
	if spec == nil || !c.May(spec) {
		return wire.Fail(wire.CodeScope, fmt.Sprintf("Command %q not allowed by your token scope", name),
			unknown+c.scopeHint()+neededScope(spec))
	}
	return nil
}

func namesOutFile(words []string) bool {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return strings.EqualFold(flag, "--out")
	})
}

func (c *Caller) scopeHint() string {
	return "Your scopes: " + c.member.grant().Scopes.Join(", ") + "."
}

func neededScope(spec *command.Spec) string {
	switch {
	case spec == nil:
		return " `help` lists what you may run."
	case len(spec.Scopes) == 0:
		return " Only the operator can run it."
	}
	flag := cmp.Or(map[wire.Scope]string{wire.ScopeAdmin: "with --admin", wire.ScopeControl: "with --control"}[spec.Scopes[0]],
		"without --restrict")
	return fmt.Sprintf(" It needs %s: ask the operator to pair you again %s.", spec.Scopes[0], flag)
}

// permitChain refuses a whole chain before any step runs. Each step is checked
// again when its turn comes.
func (t *task) permitChain() ([]wire.Request, error) {
	if t.parent != nil {
		// A chain in a batch is a request of its own, or one would hold 2,500 steps.
		if err := t.spendRate(); err != nil {
			return nil, err
		}
	}
	steps, err := command.ParseChain(t.call.Args.Text("steps"))
	if err != nil {
		return nil, err
	}
	for i, step := range steps {
		if err := t.permitStep(step); err != nil {
			refusal := *wire.AsError(err)
			refusal.Message = fmt.Sprintf("Chain rejected: step %d: %s", i+1, refusal.Message)
			return nil, &refusal
		}
	}
	return steps, nil
}

func (t *task) permitStep(step wire.Request) error {
	call, err := t.permit(step)
	if err != nil {
		return err
	}
	if call.Name == "chain" {
		return wire.Usage("Chains do not nest", "List the inner steps in the outer chain.")
	}
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	for _, word := range call.Values(command.Tab) {
		id, _ := strconv.Atoi(word)
		// A tab that is missing now may be one that the chain opens.
		if _, err := t.hub.tabFor(t.member, id); wire.HasCode(err, wire.CodeTabNotOwned) {
			return err
		}
	}
	return nil
}

// permitURL refuses early what can be told from an address alone. For an agent
// with its own context, the egress proxy decides on every connection as well.
func (c *Caller) permitURL(address string) error {
	h, m := c.hub, c.member
	if address == blankURL || c.IsOperator() && strings.HasPrefix(address, "file://") {
		return nil
	}
	scheme, host, port := command.SchemeAndHost(address)
	if err := checkWebAddress(scheme, host); err != nil || c.IsOperator() {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isOwnAddress(host, port) {
		return wire.Fail(wire.CodeDomainBlocked, "Blocked: that is the hub's own address", "Agents cannot open it.")
	}
	if rules := h.rulesFor(m); !rules.Allows(host) {
		h.askToAllow(m, host, 0)
		return wire.Fail(wire.CodeDomainBlocked, "Domain not allowed by your token scope",
			"Allowed domains: "+strings.Join(slices.Concat(rules.Domains, rules.Allowed), ", "))
	}
	return nil
}

func checkWebAddress(scheme, host string) error {
	if scheme != "http" && scheme != "https" {
		return wire.Fail(wire.CodeForbidden, fmt.Sprintf("Blocked: the scheme %q is not allowed", cmp.Or(scheme, "file")),
			"Open http, https or about:blank.")
	}
	if addressOf(host).IsLinkLocalUnicast() || strings.TrimSuffix(host, ".") == "metadata.google.internal" {
		return wire.Fail(wire.CodeDomainBlocked, "Blocked: "+host+" is a link-local or cloud metadata address",
			"No pairing can open it.")
	}
	return nil
}

func addressOf(host string) netip.Addr {
	address, _ := netip.ParseAddr(strings.Trim(host, "[]"))
	return address.Unmap()
}

// isOwnAddress needs h.mu.
func (h *Hub) isOwnAddress(host, port string) bool {
	number, _ := strconv.Atoi(port)
	address := addressOf(host)
	return slices.Contains(h.ports, number) &&
		(address.IsLoopback() || address.IsUnspecified() || wire.Domains{"*.localhost"}.Names(host))
}

var (
	errPaused = wire.Fail(wire.CodePaused, "The operator has paused you",
		"Run `resume` to wait until you may go on, then take a snapshot.")
	errTakenOver = wire.Fail(wire.CodePaused, "The operator has taken over the browser",
		"Run `resume` to wait until it is handed back, then take a snapshot.")
)

// pausedBy says why the member cannot work in that tab now, or nil. The tab may
// be nil. It needs Hub.mu.
func (m *member) pausedBy(t *tab) error {
	agent := m.agent.Load()
	switch {
	case agent != nil && m.profile.takenOver, t != nil && t.profile.takenOver:
		return errTakenOver
	case agent != nil && agent.Paused:
		return errPaused
	}
	return nil
}

// ignoresPause reports whether the command tells nothing of any page.
func (t *task) ignoresPause() bool {
	return t.call.Name == "help" || t.call.Name == "inbox" || t.call.Name == "resume"
}

// checkLive is the check that is made again after every wait. It needs Hub.mu.
func (t *task) checkLive() error {
	if err := context.Cause(t.life); err != nil {
		return err
	}
	if !t.IsOperator() && t.hub.registry.Agent(t.member.id) == nil {
		return errUnauthorized
	}
	if err := t.member.pausedBy(t.tab); err != nil && !t.ignoresPause() {
		return err
	}
	if t.member.observing[t.workspace] && !t.call.ReadOnly && t.steps == nil {
		return wire.Usage("Cannot change anything while watching", "Run `watch stop` first.")
	}
	return nil
}

// checkMaySee withholds the result of a command during which its caller was
// revoked, the person took over, or the tab became private.
func (t *task) checkMaySee() error {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if err := context.Cause(t.member.life); wire.HasCode(err, wire.CodeUnauthorized) {
		return err
	}
	if t.tab == nil || t.steps != nil {
		return nil
	}
	if !t.member.mayUse(t.tab) {
		return checkUsable(t.member, t.tab)
	}
	if t.tab.profile.takenOver && !t.ignoresPause() {
		return errTakenOver
	}
	return nil
}
