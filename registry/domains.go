package registry

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const (
	maxDomains      = 200
	maxPatternBytes = 4096
	hintDomain      = "Write a host such as example.com, or *.example.com to include its subdomains."
)

// ParseSites reads the sites whose logins are to be lent, as domains are read.
// A site includes the names below it, so a leading *. is dropped.
func ParseSites(sites []string) ([]string, error) {
	if len(sites) == 0 {
		return nil, nil
	}
	patterns, err := parseDomains(sites)
	if err != nil {
		return nil, err
	}
	var hosts []string
	for _, pattern := range patterns {
		host := strings.TrimPrefix(pattern, "*.")
		if suffix, icann := publicsuffix.PublicSuffix(host); icann && suffix == host {
			return nil, wire.Usage(fmt.Sprintf(`Invalid site "%s": it covers a whole top-level domain`, host),
				"Name the site whose login to lend, such as example.com.")
		}
		hosts = appendNew(hosts, host)
	}
	return hosts, nil
}

// within reports whether host is one of the sites, or below one.
func within(host string, sites ...string) bool {
	return slices.ContainsFunc(sites, func(site string) bool { return wire.Domains{"*." + site}.Names(host) })
}

// parseDomains reads host patterns as people type them. It never returns an
// empty list, which would allow any domain.
func parseDomains(typed []string) (wire.Domains, error) {
	var domains wire.Domains
	for _, item := range typed {
		separator := ","
		if strings.Contains(item, "/") {
			separator = "\n" // a pasted URL can hold commas
		}
		for word := range strings.SplitSeq(item, separator) {
			if word = trim(word); word == "" {
				continue
			}
			pattern, err := parsePattern(word)
			if err != nil {
				return nil, err
			}
			if domains = appendNew(domains, pattern); len(domains) > maxDomains {
				return nil, wire.Usage(fmt.Sprintf("More than %d domains", maxDomains), hintDomain)
			}
		}
	}
	if len(domains) == 0 {
		return nil, wire.Usage("The list of domains is empty", "Name at least one, or leave the list out.")
	}
	return domains, nil
}

// parsePattern spells a host as a browser would, which is how it will be compared.
func parsePattern(typed string) (string, error) {
	if len(typed) > maxPatternBytes {
		return "", wire.Usage("Invalid domain: it is too long", hintDomain)
	}
	authority, problem := authorityOf(typed)
	// The URL parser refuses a * beside an international label.
	name, wild := strings.CutPrefix(authority, "*.")
	_, pattern, _ := command.SchemeAndHost("http://" + name)
	if pattern = strings.TrimSuffix(strings.Trim(pattern, "[]"), "."); wild {
		pattern = "*." + pattern
	}
	if problem == "" {
		problem = patternProblem(pattern, authority)
	}
	if problem != "" {
		// What precedes an @ can be a password.
		quoted := shown(typed[strings.LastIndexByte(typed, '@')+1:])
		return "", wire.Usage(fmt.Sprintf(`Invalid domain "%s": %s`, quoted, problem), hintDomain)
	}
	return pattern, nil
}

// authorityOf takes the host out of a host or a pasted URL, or says what is wrong.
func authorityOf(typed string) (authority, problem string) {
	if address, err := netip.ParseAddr(typed); err == nil && address.Is6() {
		return "[" + typed + "]", ""
	}
	if _, err := netip.ParsePrefix(typed); err == nil {
		return "", "address ranges are not supported"
	}
	scheme, authority, isURL := strings.Cut(typed, "://")
	if !isURL {
		authority = typed
	} else if !slices.Contains([]string{"http", "https", "ws", "wss"}, strings.ToLower(scheme)) {
		return "", "only web addresses have a domain"
	}
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	if isURL {
		authority = authority[strings.LastIndexByte(authority, '@')+1:]
	}
	switch {
	case strings.Contains(authority, "@") || strings.ContainsAny(typed, "\t\r\n") || strings.Contains(authority, " "):
		return "", "it is not a host name"
	case strings.LastIndexByte(authority, ':') > strings.LastIndexByte(authority, ']'):
		return "", "a domain covers every port, so leave the port out"
	}
	return authority, ""
}

func patternProblem(pattern, authority string) string {
	host, wild := strings.CutPrefix(pattern, "*.")
	address, err := netip.ParseAddr(host)
	switch {
	case pattern == "*":
		return "to allow every domain, leave the list out"
	case strings.Contains(host, "*"):
		return "a wildcard can only be a leading *."
	case err == nil && wild:
		return "an IP address has no subdomains"
	case err == nil && address.Is4() && pattern != strings.TrimSuffix(authority, "."):
		// A browser reads 192.168.1 as 192.168.0.1, which few people mean.
		return "write an IPv4 address as four plain numbers"
	case err == nil:
		return ""
	case !isHostName(host):
		return "it is not a host name"
	case wild && isPublicSuffix(host):
		return "it covers a whole top-level domain"
	}
	return ""
}

func isHostName(host string) bool {
	const maxHost, maxLabel = 253, 63
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > maxLabel || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(host) <= maxHost
}

// isPublicSuffix is true of com and co.uk. Names under localhost are all this machine.
func isPublicSuffix(host string) bool {
	suffix, icann := publicsuffix.PublicSuffix(host)
	return host != "localhost" && suffix == host && (icann || !strings.Contains(host, "."))
}

// covers reports whether domains names every host that pattern matches.
func covers(domains wire.Domains, pattern string) bool {
	host, wild := strings.CutPrefix(pattern, "*.")
	return slices.ContainsFunc(domains, func(other string) bool {
		return (!wild || strings.HasPrefix(other, "*.")) && wire.Domains{other}.Names(host)
	})
}

// reaches reports whether domains allows the site, or a host below it, which gets its cookies too.
func reaches(domains wire.Domains, site string) bool {
	return domains.Allows(site) || slices.ContainsFunc(domains, func(pattern string) bool { return within(pattern, site) })
}

func appendNew[S ~[]E, E comparable](items S, item E) S {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
