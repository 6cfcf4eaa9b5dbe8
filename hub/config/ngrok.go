package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"
	"go.yaml.in/yaml/v3"

	"pairhub/hub/wire"
)

const (
	tokenVariable  = "NGROK_AUTHTOKEN"
	domainVariable = "NGROK_DOMAIN"
)

// NgrokSettings say how to reach the operator's ngrok account. Neither fmt nor
// encoding/json shows the token.
type NgrokSettings struct {
	// Authtoken is empty if none was found.
	Authtoken string `json:"-"`
	Domain    string
	// Source is the variable or the file that the token came from.
	Source string
}

// Format implements fmt.Formatter, for every verb.
func (s NgrokSettings) Format(out fmt.State, _ rune) {
	fmt.Fprintf(out, "{authtoken from %s, domain %s}", cmp.Or(s.Source, "nowhere"), cmp.Or(s.Domain, "any"))
}

// Ngrok takes each setting from the first place that has it: the environment,
// ngrok.env in home, then ngrok's own configuration. Errors name the file but
// never pass on a parser's words, which quote it.
func Ngrok(home string) (NgrokSettings, error) {
	var s NgrokSettings
	take := func(source, token, domain string) {
		if token = strings.TrimSpace(token); s.Authtoken == "" && token != "" {
			s.Authtoken, s.Source = token, source
		}
		s.Domain = cmp.Or(s.Domain, strings.TrimSpace(domain))
	}
	take(tokenVariable, os.Getenv(tokenVariable), os.Getenv(domainVariable))
	if s.Authtoken == "" || s.Domain == "" {
		path := filepath.Join(home, "ngrok.env")
		values, err := readEnv(path)
		if err != nil {
			return NgrokSettings{}, err
		}
		take(path, values[tokenVariable], values[domainVariable])
	}
	for _, path := range ngrokConfigPaths() {
		if s.Authtoken != "" {
			break
		}
		token, err := readNgrokConfig(path)
		if err != nil {
			return NgrokSettings{}, err
		}
		take(path, token, "")
	}
	if strings.ContainsFunc(s.Authtoken, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return NgrokSettings{}, wire.Usage("The ngrok authtoken in "+s.Source+" holds a space, a quote or a stray character",
			"Copy the token alone from https://dashboard.ngrok.com/get-started/your-authtoken.")
	}
	return s, nil
}

// readEnv parses line by line, so that it can say which line is wrong.
func readEnv(path string) (map[string]string, error) {
	text, err := readFile(path)
	values := map[string]string{}
	for i, line := range lines(text) {
		parsed, err := godotenv.Unmarshal(strings.TrimSpace(line) + "\n")
		if _, nameless := parsed[""]; err != nil || nameless {
			return nil, wire.Usage(fmt.Sprintf("%s, line %d: expected NAME=value", path, i+1),
				"Write the token as "+tokenVariable+"=<token>, and start a comment with #.")
		}
		for name, value := range parsed {
			values[strings.ToUpper(name)] = value
		}
	}
	return values, err
}

// ngrokConfigPaths lists where ngrok keeps its file on Linux, macOS and Windows,
// as a snap, and before version 3.
func ngrokConfigPaths() (paths []string) {
	user, _ := os.UserHomeDir()
	for _, place := range [][2]string{
		{os.Getenv("XDG_CONFIG_HOME"), "ngrok"},
		{user, ".config/ngrok"},
		{user, "Library/Application Support/ngrok"},
		{os.Getenv("LOCALAPPDATA"), "ngrok"},
		{user, "snap/ngrok/current/.config/ngrok"},
		{user, ".ngrok2"},
	} {
		if place[0] != "" {
			paths = append(paths, filepath.Join(place[0], place[1], "ngrok.yml"))
		}
	}
	return paths
}

func readNgrokConfig(path string) (token string, err error) {
	text, err := readFile(path)
	if err != nil {
		return "", err
	}
	var file struct {
		Authtoken string                     // version 2
		Agent     struct{ Authtoken string } // version 3
	}
	if yaml.Unmarshal([]byte(text), &file) != nil {
		return "", wire.Usage(path+" is not a valid ngrok configuration",
			"Run `ngrok config check` to see why, or set "+tokenVariable+".")
	}
	return cmp.Or(file.Agent.Authtoken, file.Authtoken), nil
}
