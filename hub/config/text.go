package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pairhub/hub/wire"
)

const (
	maxTextBytes = 32 << 20
	saveAsUTF8   = "Save it as UTF-8 and try again."
)

// ReadText reads text as people save it: UTF-8, or UTF-16 with a byte order
// mark. Anything else is an error, since a guess would change its letters.
func ReadText(from io.Reader) (string, error) {
	text, err := decode(from, "The input")
	if err == nil && !utf8.ValidString(text) {
		return "", wire.Usage("The input is not UTF-8 text", saveAsUTF8)
	}
	return text, err
}

func decode(from io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch text := string(data); {
	case err != nil:
		return "", wire.Usage(fmt.Sprintf("%s cannot be read: %v", name, err), "Check that it is a file of text.")
	case len(text) > maxTextBytes:
		return "", wire.Fail(wire.CodeTooLarge, fmt.Sprintf("%s is over %d MB", name, maxTextBytes>>20),
			"Check that it is the right file.")
	case strings.Contains(text, "\x00"):
		return "", wire.Usage(name+" is not UTF-8 text", saveAsUTF8)
	default:
		return text, nil
	}
}

// readFile reads a missing file as empty. Bytes that are not UTF-8 stay as they
// are: settings are ASCII, so such bytes belong to a comment or another program.
func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", wire.Usage("Could not "+err.Error(), "Check the file's owner and permissions.")
	}
	defer file.Close()
	return decode(file, path)
}

// lines splits text after each line ending, of any system.
func lines(text string) (all []string) {
	for text != "" {
		end := len(text)
		if i := strings.IndexAny(text, "\r\n"); i >= 0 {
			if end = i + 1; strings.HasPrefix(text[i:], "\r\n") {
				end++
			}
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}
