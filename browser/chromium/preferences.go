package chromium

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// setPreferences turns off what has no flag. Private contexts inherit these.
func setPreferences(profileDir string) error {
	const neverPredict = json.Number("2")
	path := filepath.Join(profileDir, "Default", "Preferences")
	var preferences map[string]any
	if saved, err := os.ReadFile(path); err == nil {
		decoder := json.NewDecoder(bytes.NewReader(saved))
		decoder.UseNumber()
		_ = decoder.Decode(&preferences) // Chromium, too, starts afresh if they are damaged.
	}
	if preferences == nil {
		preferences = map[string]any{}
	}
	changed := false
	set := func(value any, names ...string) {
		group := preferences
		for _, name := range names[:len(names)-1] {
			inner, ok := group[name].(map[string]any)
			if !ok {
				inner = map[string]any{}
				group[name] = inner
			}
			group = inner
		}
		if name := names[len(names)-1]; group[name] != value {
			group[name], changed = value, true
		}
	}
	// Prediction connects to a site even when we answer in its place.
	set(neverPredict, "net", "network_prediction_options")
	// The browser would offer what the person has saved in agents' forms too.
	set(false, "credentials_enable_service")
	set(false, "autofill", "profile_enabled")
	set(false, "autofill", "credit_card_enabled")
	if !changed {
		return nil
	}
	data, err := json.Marshal(preferences)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}
