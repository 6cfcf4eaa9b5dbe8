package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// storedCookie is a cookie as Chromium lists it.
type storedCookie struct {
	wire.Cookie
	PartitionKey       *partitionKey `json:"partitionKey"`
	PartitionKeyOpaque bool          `json:"partitionKeyOpaque"`
}

type partitionKey struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

// cookies lists the profile's cookies, always in the same order. No page is asked.
func (p *profile) cookies(ctx context.Context) ([]wire.Cookie, error) {
	var reply struct{ Cookies []storedCookie }
	if err := p.browser.session.Do(ctx, proto.StorageGetCookies{BrowserContextID: p.context}, &reply); err != nil {
		return nil, err
	}
	cookies := make([]wire.Cookie, 0, len(reply.Cookies))
	for _, stored := range reply.Cookies {
		if stored.PartitionKey != nil {
			stored.Partition = stored.PartitionKey.TopLevelSite
		}
		if !stored.PartitionKeyOpaque {
			cookies = append(cookies, stored.Cookie)
		}
	}
	slices.SortFunc(cookies, func(a, b wire.Cookie) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Partition, b.Partition))
	})
	return cookies, nil
}

// cookieParam spells a cookie for Storage.setCookies, which makes one host-only
// if it has an address in place of a domain.
func cookieParam(cookie wire.Cookie) map[string]any {
	param := map[string]any{
		"name": cookie.Name, "value": cookie.Value, "path": cmp.Or(cookie.Path, "/"),
		"httpOnly": cookie.HTTPOnly, "secure": cookie.Secure,
	}
	switch {
	case strings.HasPrefix(cookie.Domain, "."):
		param["domain"] = cookie.Domain
	case cookie.Secure:
		param["url"] = "https://" + cookie.Domain
	default:
		param["url"] = "http://" + cookie.Domain
	}
	if cookie.Expires > 0 {
		param["expires"] = cookie.Expires
	}
	if cookie.SameSite != "" {
		param["sameSite"] = cookie.SameSite
	}
	if cookie.Partition != "" {
		_, top, _ := command.SchemeAndHost(cookie.Partition)
		param["partitionKey"] = partitionKey{
			TopLevelSite: cookie.Partition, HasCrossSiteAncestor: !isWithin(strings.TrimPrefix(cookie.Domain, "."), top),
		}
	}
	return param
}

// addCookies sets the cookies that Chromium takes. It refuses a whole list for
// one bad cookie, so such a list is halved until that one is alone.
func (p *profile) addCookies(ctx context.Context, cookies []wire.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	list := make([]map[string]any, len(cookies))
	for i, cookie := range cookies {
		list[i] = cookieParam(cookie)
	}
	params := map[string]any{"cookies": list}
	if p.context != "" {
		params["browserContextId"] = p.context
	}
	err := p.browser.session.Do(ctx, chromium.Raw{Method: "Storage.setCookies", Params: params}, nil)
	if _, refused := errors.AsType[*chromium.Error](err); !refused {
		return err
	}
	if half := len(cookies) / 2; half > 0 {
		return cmp.Or(p.addCookies(ctx, cookies[:half]), p.addCookies(ctx, cookies[half:]))
	}
	return nil
}

// storeCookies is addCookies, and counts those that the profile holds afterwards.
func (p *profile) storeCookies(ctx context.Context, cookies []wire.Cookie) (stored int, err error) {
	if err := p.addCookies(ctx, cookies); err != nil {
		return 0, err
	}
	all, err := p.cookies(ctx)
	identity := func(c wire.Cookie) [5]string {
		return [5]string{c.Name, c.Value, strings.TrimPrefix(c.Domain, "."), cmp.Or(c.Path, "/"), c.Partition}
	}
	held := map[[5]string]int{}
	for _, cookie := range all {
		held[identity(cookie)]++
	}
	for _, cookie := range cookies {
		if held[identity(cookie)] > 0 {
			held[identity(cookie)]--
			stored++
		}
	}
	return stored, err
}

// isWithin reports whether host is domain, or a name below it.
func isWithin(host, domain string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return host == domain
	}
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// belongsToSite reports whether a cookie is the site's, or one of a parent
// domain that would be sent to it.
func belongsToSite(cookie wire.Cookie, site string) bool {
	domain, sentBelow := strings.CutPrefix(cookie.Domain, ".")
	if _, top, _ := command.SchemeAndHost(cookie.Partition); top != "" && !isWithin(site, top) && !isWithin(top, site) {
		return false // It belongs to the site that embeds this one.
	}
	return isWithin(domain, site) || sentBelow && isWithin(site, domain)
}

func (t *turn) listCookies(ctx context.Context) (wire.Outcome, error) {
	cookies, err := t.profile.cookies(ctx)
	if err != nil {
		return wire.Outcome{}, err
	} else if len(cookies) == 0 {
		return said("[]")
	}
	for i := range cookies {
		cookie := &cookies[i]
		cookie.SameSite = cmp.Or(cookie.SameSite, "Lax")
		if cookie.HTTPOnly || wire.IsSecretName(cookie.Name) || looksSecret(cookie.Value) {
			cookie.Value = wire.RedactedLength(cookie.Value)
		}
	}
	return wire.Outcome{Content: indentedJSON(cookies)}, nil
}

// siteHost returns the host of the tab's page, or "" if it shows no site.
func (t *tab) siteHost() string {
	if scheme, host, _ := command.SchemeAndHost(t.currentURL()); scheme == "http" || scheme == "https" {
		return host
	}
	return ""
}

func (t *turn) setCookie(ctx context.Context) (wire.Outcome, error) {
	name, value, found := strings.Cut(t.job.Args.Text("pair"), "=")
	cookie := wire.Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: t.siteHost(), Path: "/"}
	cookie.Secure = strings.HasPrefix(cookie.Name, "__Secure-") || strings.HasPrefix(cookie.Name, "__Host-")
	switch {
	case !found || cookie.Name == "":
		return wire.Outcome{}, wire.Usage("Usage: cookie <name>=<value>", "Write it as theme=dark.")
	case cookie.Domain == "":
		return wire.Outcome{}, wire.Usage("The tab shows no site to set a cookie for", "Run `goto` first.")
	}
	if stored, err := t.profile.storeCookies(ctx, []wire.Cookie{cookie}); err != nil {
		return wire.Outcome{}, err
	} else if stored == 0 {
		return wire.Outcome{}, wire.Usage("The browser refused the cookie",
			"A cookie has no semicolon or control character, and at most 4096 bytes.")
	}
	return said("Cookie set: " + wire.OneLine(cookie.Name, 200) + "=****")
}

func (t *turn) importCookies(ctx context.Context) (wire.Outcome, error) {
	if len(t.job.Files) != 1 {
		return wire.Outcome{}, wire.Usage("cookie-import takes one file", "Name the file.")
	}
	name := showName(t.job.Files[0].Name)
	logins, err := readCookieFile(t.job.Files[0], t.siteHost())
	if err != nil {
		return wire.Outcome{}, err
	}
	// Setting one that has expired would delete the cookie that the profile holds.
	listed := len(logins.Cookies)
	live := slices.DeleteFunc(logins.Cookies, hasExpired)
	stored, err := t.profile.storeCookies(ctx, live)
	if err == nil {
		err = t.profile.addStorage(ctx, logins.Storage)
	}
	if err != nil {
		return wire.Outcome{}, err
	}
	var left []string
	if expired := listed - len(live); expired > 0 {
		left = append(left, fmt.Sprintf("%d expired", expired))
	}
	if refused := len(live) - stored; refused > 0 {
		left = append(left, fmt.Sprintf("%d repeated or refused by the browser", refused))
	}
	if stored == 0 && len(logins.Storage) == 0 {
		return wire.Outcome{}, wire.Usage("No cookie was loaded from "+name+": "+cmp.Or(strings.Join(left, ", "), "it has none"),
			"Sign in again, and export the cookies anew.")
	}
	text := fmt.Sprintf("Loaded %d cookies from %s", stored, name)
	if len(logins.Storage) > 0 {
		text += fmt.Sprintf(", and localStorage for %d origins", len(logins.Storage))
	}
	if len(left) > 0 {
		text += " (left out: " + strings.Join(left, ", ") + ")"
	}
	return said(text)
}
