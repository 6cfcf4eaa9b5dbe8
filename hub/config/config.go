// Package config reads and writes the operator's settings. They live in files
// that gstack and ngrok also use, so what is not ours is left as it is.
package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/natefinch/atomic"

	"pairhub/hub/wire"
)

// PairAgent is the key of the standing consent to open a tunnel.
const PairAgent = "pair_agent"

// The values of a switch.
const (
	On  = "on"
	Off = "off"
)

const consentVariable = "GSTACK_PAIR_AGENT"

// Home is the folder of the settings: $GSTACK_HOME, or ~/.gstack.
func Home() string {
	if home := os.Getenv("GSTACK_HOME"); home != "" {
		return home
	}
	user, _ := os.UserHomeDir() // With no home, the working folder stands in.
	return filepath.Join(user, ".gstack")
}

// Consent reports whether a tunnel may be opened. With an error it is false.
func Consent(home string) (bool, error) {
	if text := strings.TrimSpace(os.Getenv(consentVariable)); text != "" {
		value, ok := parseSwitch(text)
		if !ok {
			return false, wire.Usage(consentVariable+" is neither on nor off", "Set it to on or off, or unset it.")
		}
		return value == On, nil
	}
	value, err := Get(home, PairAgent)
	return value == On, err
}

// Get returns a setting from config.yaml, where the last line for it wins, else
// from config.json, else its default. The environment plays no part.
func Get(home, key string) (string, error) {
	key, err := knownKey(key)
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, "config.yaml")
	text, err := readFile(path)
	if err != nil {
		return "", err
	}
	found := find(lines(text), key)
	if len(found) == 0 {
		return getJSON(filepath.Join(home, "config.json"), key)
	}
	last := found[len(found)-1]
	value, ok := parseSwitch(last.value)
	if !ok {
		return "", unreadable(fmt.Sprintf("%s, line %d", path, last.index+1), key)
	}
	return value, nil
}

func getJSON(path, key string) (string, error) {
	text, err := readFile(path)
	if err != nil {
		return "", err
	}
	var settings map[string]any
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text), "{}")), &settings) != nil {
		return "", wire.Usage(path+" is not a JSON object", setHint(key))
	}
	if settings[key] == nil {
		return Off, nil
	}
	value, ok := parseSwitch(fmt.Sprint(settings[key]))
	if !ok {
		return "", unreadable(path, key)
	}
	return value, nil
}

// Set writes a setting to config.yaml, all at once, and keeps the other lines.
func Set(home, key, value string) error {
	key, err := knownKey(key)
	if err != nil {
		return err
	}
	value, ok := parseSwitch(value)
	if !ok {
		return wire.Usage(key+" is either on or off", setHint(key))
	}
	path := filepath.Join(home, "config.yaml")
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // A link into a dotfiles repository stays a link.
	}
	text, err := readFile(path)
	if err != nil {
		return err
	}
	if err = os.MkdirAll(home, 0o700); err == nil {
		err = atomic.WriteFile(path, strings.NewReader(withSetting(text, key, value)))
	}
	if err != nil {
		return wire.Fail(wire.CodeInternal, fmt.Sprintf("Could not write %s: %v", path, err),
			"Check the folder's permissions and the free space on its disk.")
	}
	return nil
}

func withSetting(text, key, value string) string {
	all := lines(text)
	found := find(all, key)
	for _, e := range found {
		all[e.index] = e.indent + key + ": " + value + e.rest
	}
	if len(found) > 0 {
		return strings.Join(all, "")
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + key + ": " + value + newline
}

// entry is a line that sets a key. rest is its comment and its line ending.
type entry struct {
	index               int
	indent, value, rest string
}

// find returns the lines that set key. The file is read by line, because it may
// repeat a key, which YAML forbids. A line that only looks like an attempt to
// set key is returned with no value, so that it is reported and not passed over.
func find(all []string, key string) (found []entry) {
	nestedBelow := -1
	for i, line := range all {
		code, _, _ := strings.Cut(line, "#")
		code = strings.TrimRightFunc(code, unicode.IsSpace)
		body := strings.TrimLeftFunc(code, unicode.IsSpace)
		indent := code[:len(code)-len(body)]
		if body == "" || nestedBelow >= 0 && len(indent) > nestedBelow {
			continue
		}
		nestedBelow = -1
		if strings.ContainsAny(body[len(body)-1:], ":|>") {
			nestedBelow = len(indent)
		}
		name, value, _ := strings.Cut(body, ":")
		words := strings.FieldsFunc(name, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
		if len(words) > 0 && spellKey(words[0]) == key {
			found = append(found, entry{i, indent, value, line[len(code):]})
		}
	}
	return found
}

func bare(word string) string { return strings.ToLower(strings.Trim(strings.TrimSpace(word), `"'`)) }

func spellKey(key string) string { return strings.ReplaceAll(bare(key), "-", "_") }

func knownKey(key string) (string, error) {
	if spellKey(key) != PairAgent {
		return "", wire.Usage(fmt.Sprintf("Unknown setting %q", wire.OneLine(key, 60)), "The settings are: "+PairAgent+".")
	}
	return PairAgent, nil
}

func parseSwitch(text string) (value string, ok bool) {
	switch bare(text) {
	case On, "true", "yes", "1":
		return On, true
	case Off, "false", "no", "0":
		return Off, true
	}
	return "", false
}

func unreadable(where, key string) error {
	return wire.Usage(fmt.Sprintf("%s: expected `%s: on` or `%[2]s: off`, so it counts as off", where, key), setHint(key))
}

func setHint(key string) string {
	return fmt.Sprintf("Run `pairhub config set %s on` or `pairhub config set %[1]s off`.", key)
}

// Switch spells the value of a switch.
func Switch(on bool) string {
	if on {
		return On
	}
	return Off
}
