package browser

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"pairhub/hub/wire"
)

// looksSecret reports whether a value has the form of a token, whatever its name.
func looksSecret(value string) bool {
	const shortestToken = 20
	if wire.Redact(value) != value {
		return true
	}
	return slices.ContainsFunc(strings.Fields(value), func(word string) bool {
		return len(word) >= shortestToken && strings.ContainsAny(word, "0123456789")
	})
}

// scrubBody takes the credentials out of a response's text.
func scrubBody(mimeType, body string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	switch {
	case json.Valid([]byte(body)) && decoder.Decode(&value) == nil:
		scrubbed, _ := json.Marshal(scrubJSON(value)) // What was decoded can be encoded.
		return string(scrubbed)
	case strings.Contains(mimeType, "html"):
		return string(scrubHTML([]byte(body)))
	}
	return wire.Redact("&" + body)[1:] // The body may be a form's parameters.
}

func scrubJSON(value any) any {
	switch value := value.(type) {
	case string:
		return wire.Redact(value)
	case []any:
		for i, item := range value {
			value[i] = scrubJSON(item)
		}
	case map[string]any:
		for key, item := range value {
			if value[key] = scrubJSON(item); wire.IsSecretName(key) {
				value[key] = wire.Redacted
			}
		}
	}
	return value
}

// scrubHTML takes out what fields hold, tokens in meta tags, and the credentials
// in addresses. Markup cannot tell a password that is being shown from other
// text, so no field that takes text keeps its value.
func scrubHTML(document []byte) []byte {
	var scrubbed bytes.Buffer
	tokens := html.NewTokenizer(bytes.NewReader(document))
	for inSecret := false; ; {
		kind := tokens.Next()
		raw := string(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return scrubbed.Bytes()
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := tokens.Token()
			if inSecret = isSecretTextArea(tag); scrubTag(&tag) {
				raw = tag.String()
			}
		default:
			if raw = wire.Redact(raw); inSecret && kind == html.TextToken {
				raw = ""
			}
			inSecret = false
		}
		scrubbed.WriteString(raw)
	}
}

func isSecretTextArea(tag html.Token) bool {
	return tag.Data == "textarea" && slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool {
		return (a.Key == "name" || a.Key == "id" || a.Key == "aria-label") && wire.IsSecretName(a.Val)
	})
}

func scrubTag(tag *html.Token) (changed bool) {
	attribute := func(name string) string {
		if i := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
			return strings.ToLower(tag.Attr[i].Val)
		}
		return ""
	}
	labelled := []string{"submit", "button", "reset", "checkbox", "radio", "range", "color"}
	for i, a := range tag.Attr {
		value := wire.Redact(a.Val)
		if tag.Data == "input" && a.Key == "value" && !slices.Contains(labelled, attribute("type")) ||
			tag.Data == "meta" && a.Key == "content" && wire.IsSecretName(attribute("name")) && attribute("name") != "author" ||
			strings.HasPrefix(a.Key, "data-") && wire.IsSecretName(a.Key) && looksSecret(a.Val) {
			value = ""
		}
		tag.Attr[i].Val, changed = value, changed || value != a.Val
	}
	return changed
}
