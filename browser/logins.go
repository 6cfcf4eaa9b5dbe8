package browser

import (
	"context"
	"slices"
	"strings"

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
	if profileID == wire.Operator {
		p.guessOrigins(sites, logins.Cookies)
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

// guessOrigins adds where sites are likely to have kept localStorage in an
// earlier run of the persistent profile. Chromium does not list them.
func (p *profile) guessOrigins(sites []string, cookies []wire.Cookie) {
	const mostFromCookies = 10
	var hosts []string
	for _, cookie := range cookies {
		if host := strings.TrimPrefix(cookie.Domain, "."); len(hosts) < mostFromCookies && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	p.browser.update(func() {
		for _, host := range append(hosts, sites...) {
			p.touchOrigin("https://" + host)
		}
	})
}
