package hub

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"pairhub/hub/command"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// instructionText is the block, with a {placeholder} for each part that varies.
// A line that starts with a [condition] is kept only where that holds.
//
//go:embed instructions.txt
var instructionText string

// instructions writes the block that an agent with only curl needs. It says only
// what is true of this pairing on this listener.
func instructions(invitation registry.Invitation, server string, tunnel bool) string {
	grant := invitation.Grant
	may := func(name string) bool {
		spec := command.Find(name)
		return spec.AllowedBy(grant.Scopes) && (spec.Tunnel || !tunnel)
	}
	holds := map[string]bool{
		"approve": invitation.Approve, "open": invitation.Open != "", "ask": len(grant.Ask) > 0,
		"lent": len(grant.ShareLogins) > 0, "remote": tunnel, "shared": grant.TabPolicy == wire.SharedTabs,
		"own": grant.TabPolicy != wire.SharedTabs, "rate": grant.RateLimit > 0,
	}
	var reference []string
	for _, spec := range command.All() {
		holds[spec.Name] = may(spec.Name)
		if spec.Everyday && holds[spec.Name] {
			reference = append(reference, spec.Synopsis())
		}
	}

	var block strings.Builder
	for line := range strings.Lines(instructionText) {
		if condition, rest, found := strings.Cut(line, "]"); found && line[0] == '[' {
			if !holds[condition[1:]] {
				continue
			}
			line = rest
		}
		block.WriteString(line)
	}
	warningHeader := ""
	if strings.Contains(server, ".ngrok") {
		warningHeader = " -H 'ngrok-skip-browser-warning: 1'"
	}
	return strings.NewReplacer(
		"{server}", server, "{quoted-server}", shellescape.Quote(server), "{socket}", "ws"+strings.TrimPrefix(server, "http"),
		"{curl}", "curl -sS"+warningHeader, "{key}", invitation.Key, "{name}", defuse(fmt.Sprintf("%q", invitation.Name)),
		"{begin}", agentBegin, "{end}", agentEnd, "{reference}", strings.Join(reference, "\n  "),
		"{grant}", describeGrant(grant), "{rate}", fmt.Sprint(grant.RateLimit), "{life}", describeLife(invitation.TokenLife),
		"{lent}", strings.Join(grant.ShareLogins, ", "), "{ask}", strings.Trim(fmt.Sprint(grant.Ask), "[]"),
	).Replace(strings.TrimSpace(block.String()))
}

func describeLife(life time.Duration) string {
	switch {
	case life == 0:
		return "until it is revoked"
	case life%time.Hour == 0:
		return wire.Count(int(life/time.Hour), "hour")
	}
	return life.String()
}
