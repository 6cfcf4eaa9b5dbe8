package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"pairhub/hub/wire"
)

const chainHint = `Write it as [["goto","https://example.com"],["text"]], or as: goto https://example.com | fill @e1 "a b"`

// ParseChain reads a chain's steps from JSON or from the pipe form.
func ParseChain(text string) ([]wire.Request, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	split := splitPipes
	if strings.HasPrefix(text, "[") {
		split = splitJSON
	}
	lists, err := split(text)
	if err != nil {
		return nil, err
	}
	if len(lists) == 0 || len(lists) > wire.MaxSteps {
		return nil, wire.Usage(fmt.Sprintf("A chain holds 1 to %d steps, not %d", wire.MaxSteps, len(lists)), chainHint)
	}
	steps := make([]wire.Request, len(lists))
	for i, words := range lists {
		if len(words) == 0 {
			return nil, wire.Usage(fmt.Sprintf("Step %d of the chain is empty", i+1), chainHint)
		}
		steps[i] = wire.Request{Command: words[0], Args: words[1:]}
	}
	return steps, nil
}

func splitJSON(text string) ([]wire.Words, error) {
	var lists []wire.Words
	if err := json.Unmarshal([]byte(text), &lists); err != nil {
		// The decoder's message can quote the input, which can be a password.
		message := "The chain starts with [ but is not a JSON array of arrays of strings"
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := strings.Count(text[:min(int(syntax.Offset), len(text))], "\n") + 1
			message = fmt.Sprintf("The chain starts with [ but is not valid JSON: see line %d", line)
		}
		return nil, wire.Usage(message, chainHint)
	}
	return lists, nil
}

// splitPipes ends a step at a lone | or a line break.
func splitPipes(text string) ([]wire.Words, error) {
	var lists []wire.Words
	var step wire.Words
	endStep := func() {
		if len(step) > 0 {
			lists, step = append(lists, step), nil
		}
	}
	for text = strings.ReplaceAll(text, "\r\n", "\n"); text != ""; {
		switch {
		case text[0] == ' ' || text[0] == '\t':
			text = text[1:]
		case text[0] == '\n' || text[0] == '\r' || text[0] == '|' && (len(text) == 1 || isSpace(text[1])):
			endStep()
			text = text[1:]
		default:
			word, rest, closed := cutWord(text)
			if !closed {
				return nil, wire.Usage(fmt.Sprintf("Step %d of the chain has an unclosed double quote", len(lists)+1), chainHint)
			}
			step, text = append(step, word), rest
		}
	}
	endStep()
	return lists, nil
}

// cutWord takes one word. Double quotes group; they are dropped where they
// open the word and kept inside one, as in role=button[name="Sign in"].
func cutWord(text string) (word, rest string, closed bool) {
	var out strings.Builder
	bare, quoted := text[0] == '"', false
	i := 0
	for ; i < len(text) && (quoted || !isSpace(text[i])); i++ {
		switch {
		case quoted && text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\'):
			if !bare {
				out.WriteByte('\\')
			}
			i++
		case text[i] == '"':
			if quoted = !quoted; bare {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String(), text[i:], !quoted
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }
