package browser

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// Logins implements wire.Browser.
func (l *Local) Logins(ctx context.Context, profileID string, sites []string) (wire.Logins, error) {
	p, err := l.profile(ctx, profileID)
	if err != nil {
		return wire.Logins{}, err
	}
	var logins wire.Logins
	if logins.Cookies, err = p.cookies(ctx); err != nil {
		return wire.Logins{}, p.explain(err)
	}
	if len(sites) == 0 && profileID == wire.Operator {
		return logins, nil
	}
	wanted := func(string) bool { return true }
	if len(sites) > 0 {
		sites = hostsOf(sites)
		logins.Cookies = slices.DeleteFunc(logins.Cookies, func(cookie wire.Cookie) bool {
			return !slices.ContainsFunc(sites, func(site string) bool { return belongsToSite(cookie, site) })
		})
		wanted = func(origin string) bool {
			_, host, _ := command.SchemeAndHost(origin)
			return slices.ContainsFunc(sites, func(site string) bool { return isWithin(host, site) })
		}
	}
	if logins.Storage, err = p.storage(ctx, wanted); err != nil {
		return wire.Logins{}, p.explain(err)
	}
	return logins, nil
}

// AddLogins implements wire.Browser. It leaves out cookies that have expired, or
// that this browser does not take.
func (l *Local) AddLogins(ctx context.Context, profileID string, logins wire.Logins) error {
	p, err := l.profile(ctx, profileID)
	if err != nil {
		return err
	}
	if err = p.addCookies(ctx, slices.DeleteFunc(slices.Clone(logins.Cookies), hasExpired)); err == nil {
		err = p.addStorage(ctx, logins.Storage)
	}
	return p.explain(err)
}

// explain gives an error its wire form, where the profile may have been closed meanwhile.
func (p *profile) explain(err error) error {
	if err != nil && locked(p.browser, func() bool { return p.closed }) {
		return errNoProfile
	}
	return p.browser.explain(err)
}

func hostsOf(sites []string) []string {
	hosts := make([]string, len(sites))
	for i, site := range sites {
		hosts[i] = cookieDomain(strings.TrimPrefix(strings.TrimSpace(site), "*"), false)
	}
	return hosts
}

// recallOrigins reads, and from then on keeps, a list of the origins that the
// persistent profile has shown. Chromium does not say which have localStorage.
func (p *profile) recallOrigins(path string) error {
	saved, _ := os.ReadFile(path) // A new profile has none.
	listed := strings.Fields(string(saved))
	var kept []string
	for _, origin := range slices.Backward(listed) {
		if p.origins[origin] == nil && len(kept) < maxOrigins && isWeb(origin) {
			p.touchOrigin(origin)
			kept = append(kept, origin+"\n")
		}
	}
	slices.Reverse(kept)
	if len(kept) < len(listed) {
		_ = atomic.WriteFile(path, strings.NewReader(strings.Join(kept, ""))) // The longer list does as well.
	}
	var err error
	p.originList, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return err
}
