package command

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText reads a file as editors save it: UTF-8 or UTF-16, with or without a
// byte order mark, or Windows-1252.
func DecodeText(data []byte) string {
	unmarked := utf.UTF8
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		unmarked = utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		unmarked = utf.UTF16(utf.BigEndian, utf.IgnoreBOM)
	case !utf8.Valid(data):
		unmarked = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(utf.BOMOverride(unmarked.NewDecoder()), data) // They replace what they cannot read.
	return string(bytes.TrimLeft(text, "\ufeff"))
}
