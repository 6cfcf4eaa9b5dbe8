package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// decodeJSONFile names the place of a mistake, and never quotes the file.
func decodeJSONFile(file wire.File, into any) error {
	text := command.DecodeText(file.Data)
	err := json.Unmarshal([]byte(text), into)
	if err == nil {
		return nil
	}
	cause := "is not the JSON that this command reads"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		cause = fmt.Sprintf("is not valid JSON at line %d", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"))
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		cause = "has the wrong kind of value for " + wire.OneLine(mismatch.Field, 60)
	}
	return wire.Usage(showName(file.Name)+" "+cause, "Correct the file, or export it again.")
}

func showName(name string) string { return wire.OneLine(name, 1000) }

// safeName makes a name that a site chose fit for any file system, shell and URL.
func safeName(suggested string) string {
	const longest, longestExtension = 100, 16
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, suggested[strings.LastIndexAny(suggested, `/\`)+1:])
	name = strings.TrimRight(strings.TrimLeft(name, ".-_"), ".")
	if len(name) > longest {
		extension := path.Ext(name)
		if len(extension) > longestExtension {
			extension = ""
		}
		name = strings.ToValidUTF8(name[:longest-len(extension)], "") + extension
	}
	if name == "" {
		return "download"
	}
	return name
}

func showSize(size int) string {
	switch {
	case size < 1<<10:
		return fmt.Sprintf("%dB", size)
	case size < 1<<20:
		return fmt.Sprintf("%.0fKB", float64(size)/(1<<10))
	}
	return fmt.Sprintf("%.1fMB", float64(size)/(1<<20))
}

// indentedJSON leaves <, > and & as they are.
func indentedJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // Our own plain data always encodes.
	return strings.TrimSuffix(text.String(), "\n")
}
