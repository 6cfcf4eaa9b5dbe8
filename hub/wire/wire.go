// Package wire holds the plain data that crosses a boundary: between an agent
// and the hub, and between the hub and a browser. It imports the standard
// library alone, so every other package can share it.
package wire

import (
	"encoding/json"
	"strconv"
	"time"
)

// Operator is the reserved name of the person who runs the hub. It is also the
// id of their browser profile.
const Operator = "root"

// Limits on what a caller may send or receive. docs/configuration.md lists them.
const (
	MaxRequestBytes = 4 << 20
	MaxResultBytes  = 32 << 20
	MaxFileBytes    = 100 << 20
	MaxSteps        = 50
	MaxArgs         = 1000
)

// Time is an instant that travels as ISO 8601 in UTC with milliseconds. The
// zero value travels as null and means "never".
type Time struct{ time.Time }

// At wraps t.
func At(t time.Time) Time { return Time{t} }

const timeLayout = "2006-01-02T15:04:05.000Z"

func (t Time) String() string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format(timeLayout)
}

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return t.UTC().AppendFormat(nil, `"`+timeLayout+`"`), nil
}

// Words is a list of arguments. Agents often write ["closetab", 3], so numbers
// and booleans are read as their spelling.
type Words []string

// UnmarshalJSON implements json.Unmarshaler.
func (w *Words) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return errNotWords
	}
	*w = make(Words, len(items))
	for i, item := range items {
		switch item[0] {
		case '"':
			if err := json.Unmarshal(item, &(*w)[i]); err != nil {
				return err
			}
		case '{', '[', 'n':
			return errNotWords
		default:
			(*w)[i] = string(item)
		}
	}
	return nil
}

var errNotWords = Usage("Arguments must be an array of strings", `Write them as ["@e1","some text"].`)

// Count spells a number of things: "1 tab", "2 tabs".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}
