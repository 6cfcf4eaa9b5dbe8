package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const (
	maxCookieFileBytes = 16 << 20
	maxImportedCookies = 10_000
	maxImportedOrigins = 200
	cookieFileHint     = "Give Playwright's JSON, a browser extension's JSON export, or a Netscape cookies.txt."
)

// exportedCookie has the fields of Playwright's cookies and of those that
// browser extensions export.
type exportedCookie struct {
	Name, Value                     *string
	Domain, Path, URL, SameSite     string
	Expires, ExpirationDate, Expiry json.Number
	HTTPOnly, Secure, Session       bool
	HostOnly                        *bool
	// PartitionKey is a site, or an object that names one.
	PartitionKey any
}

type storageState struct {
	Cookies []exportedCookie
	Origins []struct {
		Origin       string
		LocalStorage []struct{ Name, Value string }
	}
}

// readCookieFile reads any format that cookie-import takes. A cookie that names
// no domain gets pageHost.
func readCookieFile(file wire.File, pageHost string) (logins wire.Logins, err error) {
	if len(file.Data) > maxCookieFileBytes {
		return logins, wire.Fail(wire.CodeTooLarge, showName(file.Name)+" is larger than 16 MB", "Export fewer sites.")
	}
	var state storageState
	switch text := strings.TrimSpace(command.DecodeText(file.Data)); {
	case strings.HasPrefix(text, "["):
		err = decodeJSONFile(file, &state.Cookies)
	case strings.HasPrefix(text, "{"):
		err = decodeJSONFile(file, &state)
	default:
		logins.Cookies, err = readCookiesTxt(file)
	}
	if err != nil {
		return logins, err
	}
	if len(state.Cookies)+len(logins.Cookies) > maxImportedCookies || len(state.Origins) > maxImportedOrigins {
		return logins, wire.Fail(wire.CodeTooLarge, showName(file.Name)+" has more than 10,000 cookies or 200 origins",
			"Export fewer sites.")
	}
	for i, exported := range state.Cookies {
		cookie, problem := exported.cookie(pageHost)
		if problem != "" {
			return logins, wire.Usage(fmt.Sprintf("Cookie %d in %s %s", i+1, showName(file.Name), problem), cookieFileHint)
		}
		logins.Cookies = append(logins.Cookies, cookie)
	}
	for _, origin := range state.Origins {
		for _, item := range origin.LocalStorage {
			if logins.Storage == nil {
				logins.Storage = map[string]map[string]string{}
			}
			if logins.Storage[origin.Origin] == nil {
				logins.Storage[origin.Origin] = map[string]string{}
			}
			logins.Storage[origin.Origin][item.Name] = item.Value
		}
	}
	return logins, nil
}

func (e exportedCookie) cookie(pageHost string) (cookie wire.Cookie, problem string) {
	if e.Name == nil || e.Value == nil {
		return cookie, `has no "name" or no "value"`
	}
	scheme, urlHost, _ := command.SchemeAndHost(e.URL)
	cookie = wire.Cookie{
		Name: strings.TrimSpace(*e.Name), Value: strings.TrimSpace(*e.Value), Path: cmp.Or(strings.TrimSpace(e.Path), "/"),
		HTTPOnly: e.HTTPOnly, Secure: e.Secure || scheme == "https", Expires: -1,
	}
	domain := cmp.Or(strings.TrimSpace(e.Domain), urlHost, pageHost)
	if domain == "" {
		return cookie, "names no domain, and the tab shows no site"
	}
	cookie.Domain = cookieDomain(domain, e.HostOnly == nil && domain[0] == '.' || e.HostOnly != nil && !*e.HostOnly)
	if seconds, _ := cmp.Or(e.Expires, e.ExpirationDate, e.Expiry).Float64(); !e.Session {
		cookie.Expires = cookieExpiry(seconds)
	}
	switch strings.ToLower(strings.TrimSpace(e.SameSite)) {
	case "strict":
		cookie.SameSite = "Strict"
	case "lax":
		cookie.SameSite = "Lax"
	case "none", "no_restriction":
		if cookie.Secure { // Other browsers export this for a cookie that did not say.
			cookie.SameSite = "None"
		}
	}
	switch key := e.PartitionKey.(type) {
	case string:
		cookie.Partition = key
	case map[string]any:
		cookie.Partition, _ = key["topLevelSite"].(string)
	}
	return cookie, ""
}

// cookieDomain spells a domain as the browser does.
func cookieDomain(domain string, sentBelow bool) string {
	domain = strings.TrimPrefix(domain, ".")
	if _, host, _ := command.SchemeAndHost("http://" + domain); host != "" {
		domain = host
	}
	if sentBelow {
		return "." + domain
	}
	return domain
}

// cookieExpiry reads seconds, or the milliseconds that some tools write.
func cookieExpiry(value float64) float64 {
	const latestSecond = 253402300799 // the end of the year 9999
	switch {
	case value > latestSecond:
		return min(value/1000, latestSecond)
	case value > 0:
		return value
	}
	return -1
}

func hasExpired(cookie wire.Cookie) bool {
	return cookie.Expires > 0 && cookie.Expires <= float64(time.Now().Unix())
}

func readCookiesTxt(file wire.File) (cookies []wire.Cookie, err error) {
	const httpOnlyMark = "#httponly_"
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(command.DecodeText(file.Data))
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		line = strings.TrimSpace(line)
		httpOnly := len(line) >= len(httpOnlyMark) && strings.EqualFold(line[:len(httpOnlyMark)], httpOnlyMark)
		if httpOnly {
			line = line[len(httpOnlyMark):]
		} else if line == "" || line[0] == '#' {
			continue
		}
		cookie, ok := parseCookieLine(line)
		if !ok {
			return nil, wire.Usage(fmt.Sprintf("Line %d of %s is not a cookie: it needs domain, TRUE or FALSE, path, "+
				"TRUE or FALSE, expiry, name and value, with tabs between", number, showName(file.Name)), cookieFileHint)
		}
		cookie.HTTPOnly = httpOnly
		if cookies = append(cookies, cookie); len(cookies) > maxImportedCookies {
			break
		}
	}
	return cookies, nil
}

func parseCookieLine(line string) (cookie wire.Cookie, ok bool) {
	const columns = 7
	fields := strings.SplitN(line, "\t", columns)
	if len(fields) == 1 {
		fields = strings.Fields(line) // An editor has turned the tabs into spaces.
	}
	if len(fields) < columns-1 {
		return cookie, false
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	sentBelow, err1 := strconv.ParseBool(strings.ToLower(fields[1]))
	secure, err2 := strconv.ParseBool(strings.ToLower(fields[3]))
	expires, err3 := strconv.ParseFloat(cmp.Or(fields[4], "0"), 64)
	return wire.Cookie{
		Domain: cookieDomain(fields[0], sentBelow), Path: cmp.Or(fields[2], "/"), Secure: secure,
		Expires: cookieExpiry(expires), Name: fields[5], Value: strings.Join(fields[6:], " "),
	}, cmp.Or(err1, err2, err3) == nil
}
