package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pairhub/hub/config"
	"pairhub/hub/wire"
)

// home makes a folder of files that is both the user's home and the settings'.
func home(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for name := range strings.FieldsSeq(`GSTACK_HOME GSTACK_PAIR_AGENT NGROK_AUTHTOKEN NGROK_DOMAIN
		XDG_CONFIG_HOME LOCALAPPDATA`) {
		t.Setenv(name, "")
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestHomeFollowsTheEnvironment(t *testing.T) {
	if want := filepath.Join(home(t, nil), ".gstack"); config.Home() != want {
		t.Errorf("got %s, want %s", config.Home(), want)
	}
	if t.Setenv("GSTACK_HOME", "/elsewhere"); config.Home() != "/elsewhere" {
		t.Errorf("got %s", config.Home())
	}
}

func TestConsentIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                            false,
		"# pair_agent: on\n":                          false,
		"pair_agent: on":                              true,
		"pair_agent: on\npair_agent: off\n":           false,
		"pair_agent: what\npair_agent: on\n":          true,
		"other:\n  pair_agent: on\n":                  false,
		"other:\n  a: b\npair_agent: on\n":            true,
		"my_pair_agent: on\npair_agents: on\n":        false,
		"\ufeffpair_agent: on\r\n":                    true,
		"a: b\rpair_agent: on\r":                      true,
		"  Pair-Agent :\t'ON'\u00a0 # caf\xe9 \n":     true,
		"\"pair_agent\": true\n":                      true,
		utf16("telemetry: off\r\npair_agent: on\r\n"): true,
	} {
		if got, err := config.Consent(home(t, map[string]string{"config.yaml": text})); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestAnUnreadableConsentIsOffAndNamesItsLine(t *testing.T) {
	for _, line := range []string{"pair_agent: maybe", "pair_agent:", "pair_agent=on", "pair_agent on"} {
		got, err := config.Consent(home(t, map[string]string{"config.yaml": "pair_agent: on\n" + line}))
		if got || err == nil || !strings.Contains(err.Error(), "config.yaml, line 2") {
			t.Errorf("%q: got %v, %v", line, got, err)
		}
	}
}

func TestConsentComesFromTheVariableThenYAMLThenJSON(t *testing.T) {
	for _, c := range []struct {
		variable, yaml, json string
		want, fails          bool
	}{
		{json: `{"pair_agent":"on"}`, yaml: "a: b", want: true},
		{json: `{"pair_agent":true}`, want: true},
		{json: `{"pair_agent":"on"}`, yaml: "pair_agent: off"},
		{json: `{"pair_agent":"on"`, fails: true},
		{json: `{"pair_agent":[]}`, fails: true},
		{variable: "off", yaml: "pair_agent: on"},
		{variable: " ON ", yaml: "pair_agent: broken", want: true},
		{variable: "of", yaml: "pair_agent: on", fails: true},
	} {
		dir := home(t, map[string]string{"config.yaml": c.yaml, "config.json": c.json})
		t.Setenv("GSTACK_PAIR_AGENT", c.variable)
		if got, err := config.Consent(dir); got != c.want || (err != nil) != c.fails {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	for before, want := range map[string]string{
		"":                                      "pair_agent: on\n",
		"# caf\xe9\r\na: b":                     "# caf\xe9\r\na: b\r\npair_agent: on\r\n",
		"pair_agent: off  # why\n\nz: [1,\n":    "pair_agent: on  # why\n\nz: [1,\n",
		"pair_agent=off\nx:\n  pair_agent: 7\n": "pair_agent: on\nx:\n  pair_agent: 7\n",
		utf16("a: é\npair_agent: no\n"):         "a: é\npair_agent: on\n",
	} {
		dir := home(t, map[string]string{"dotfiles/gstack.yaml": before})
		_ = os.Symlink("dotfiles/gstack.yaml", filepath.Join(dir, "config.yaml"))
		err := config.Set(dir, "pair_agent", "ON")
		got, _ := os.ReadFile(filepath.Join(dir, "dotfiles/gstack.yaml"))
		if value, _ := config.Get(dir, "pair_agent"); err != nil || string(got) != want || value != "on" {
			t.Errorf("%q became %q, which reads %q: %v", before, got, value, err)
		}
	}
}

func TestSetMakesTheHomeAndRefusesWhatItDoesNotKnow(t *testing.T) {
	dir := filepath.Join(home(t, nil), "new")
	for _, setting := range [][2]string{{"telemetry", "on"}, {"pair_agent", "on\nother: x"}, {"pair_agent", ""}} {
		if err := config.Set(dir, setting[0], setting[1]); !wire.HasCode(err, wire.CodeUsage) {
			t.Errorf("%q: %v", setting, err)
		}
	}
	if err := config.Set(dir, "pair_agent", "on"); err != nil {
		t.Fatal(err)
	}
	if on, err := config.Consent(dir); !on {
		t.Errorf("no consent: %v", err)
	}
}

func TestTheNgrokTokenComesFromTheFirstPlaceThatHasOne(t *testing.T) {
	dir := home(t, map[string]string{
		"ngrok.env":               utf16("# mine\r\nexport ngrok_authtoken = \"from_file\" \r\nNGROK_DOMAIN=a.test\r\n"),
		".config/ngrok/ngrok.yml": "version: 3\nagent:\n  authtoken: from_v3\n",
		".ngrok2/ngrok.yml":       "\ufeffversion: \"2\"\r\nauthtoken: from_v2\r\n",
	})
	t.Setenv("NGROK_AUTHTOKEN", " from_variable\n")
	first := config.NgrokSettings{Authtoken: "from_variable", Domain: "a.test", Source: "NGROK_AUTHTOKEN"}
	if got, err := config.Ngrok(dir); got != first {
		t.Errorf("got %v, %v", got, err)
	}
	t.Setenv("NGROK_AUTHTOKEN", "")
	for _, want := range []string{"from_file", "from_v3", "from_v2", ""} {
		got, err := config.Ngrok(dir)
		if got.Authtoken != want || err != nil {
			t.Fatalf("got %q from %s, want %q: %v", got.Authtoken, got.Source, want, err)
		}
		_ = os.Remove(got.Source)
	}
}

func TestTheNgrokTokenIsNeverShown(t *testing.T) {
	settings := config.NgrokSettings{Authtoken: "s3cret", Source: "here"}
	encoded, _ := json.Marshal(settings)
	shown := fmt.Sprintf("%v %+v %#v %s %s", settings, &settings, settings, settings, encoded)
	for _, broken := range [][2]string{
		{"ngrok.env", "s3cret\n"},
		{"ngrok.env", "NGROK_AUTHTOKEN=\"s3cret\n"},
		{"ngrok.env", "NGROK_AUTHTOKEN=“s3cret”"},
		{".ngrok2/ngrok.yml", "agent: s3cret"},
	} {
		_, err := config.Ngrok(home(t, map[string]string{broken[0]: broken[1]}))
		if err == nil || !strings.Contains(err.Error(), broken[0]) {
			t.Fatalf("%q: %v", broken, err)
		}
		shown += err.Error() + wire.AsError(err).Hint
	}
	if strings.Contains(shown, "s3cret") {
		t.Error(shown)
	}
}

func TestReadTextDecodesWhatIsMarkedAndRefusesTheRest(t *testing.T) {
	for _, saved := range []string{"é😀", "\ufeffé😀", utf16("é😀")} {
		if got, err := config.ReadText(strings.NewReader(saved)); got != "é😀" {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"caf\xe9", utf16("abc")[2:], strings.Repeat("x", 32<<20+1)} {
		if _, err := config.ReadText(strings.NewReader(saved)); err == nil {
			t.Errorf("%.10q was accepted", saved)
		}
	}
}
