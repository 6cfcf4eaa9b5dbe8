package page

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// The bits of a set of held modifiers.
const (
	altBit = 1 << iota
	controlBit
	metaBit
	shiftBit
)

// key is a key of a US keyboard, or a character that it lacks.
type key struct {
	name, code string
	keyCode    int
	// text is what it types, and shifted what it types with Shift.
	text, shifted string
	modifier      int
	location      int
}

// keyboard finds keys by the character that they type, and by their names in lower case.
var keyboard = sync.OnceValue(func() map[string]key {
	keys := map[string]key{}
	add := func(k key, aliases ...string) {
		for _, name := range append(aliases, k.code) {
			keys[strings.ToLower(name)] = k
		}
	}
	character := func(code string, keyCode int, plain, shifted byte) {
		add(key{name: string(plain), code: code, keyCode: keyCode, text: string(plain), shifted: string(shifted)}, string(plain))
		keys[string(shifted)] = key{name: string(shifted), code: code, keyCode: keyCode, text: string(shifted)}
	}
	for c := byte('A'); c <= 'Z'; c++ {
		character("Key"+string(c), int(c), c-'A'+'a', c)
	}
	for n := range byte(10) {
		digit := string('0' + n)
		character("Digit"+digit, int('0'+n), '0'+n, ")!@#$%^&*("[n])
		add(key{name: digit, code: "Numpad" + digit, keyCode: 96 + int(n), text: digit, location: 3})
	}
	for i, code := range strings.Fields("Semicolon Equal Comma Minus Period Slash Backquote") {
		character(code, 186+i, ";=,-./`"[i], ":+<_>?~"[i])
	}
	for i, code := range strings.Fields("BracketLeft Backslash BracketRight Quote") {
		character(code, 219+i, `[\]'`[i], `{|}"`[i])
	}
	for i, code := range strings.Fields("Multiply Add Comma Subtract Decimal Divide") {
		sign := "*+,-./"[i : i+1]
		add(key{name: sign, code: "Numpad" + code, keyCode: 106 + i, text: sign, location: 3})
	}
	for n := 1; n <= 24; n++ {
		add(key{name: "F" + strconv.Itoa(n), code: "F" + strconv.Itoa(n), keyCode: 111 + n})
	}
	for name, keyCode := range map[string]int{
		"Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35,
		"Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "PrintScreen": 44, "Insert": 45,
		"Delete": 46, "ContextMenu": 93, "NumLock": 144, "ScrollLock": 145,
	} {
		add(key{name: name, code: name, keyCode: keyCode}, strings.TrimPrefix(name, "Arrow"))
	}
	add(key{name: "Enter", code: "Enter", keyCode: 13, text: "\r"}, "\n", "Return")
	add(key{name: "Enter", code: "NumpadEnter", keyCode: 13, text: "\r", location: 3})
	add(key{name: " ", code: "Space", keyCode: 32, text: " "}, " ")
	for _, k := range []key{
		{name: "Shift", keyCode: 16, modifier: shiftBit}, {name: "Control", keyCode: 17, modifier: controlBit},
		{name: "Alt", keyCode: 18, modifier: altBit}, {name: "Meta", keyCode: 91, modifier: metaBit},
	} {
		k.code, k.location = k.name+"Left", 1
		add(k, k.name)
		k.code, k.location = k.name+"Right", 2
		add(k)
	}
	for alias, name := range map[string]string{
		"\t": "tab", "esc": "escape", "del": "delete", "ctrl": "control", "option": "alt", "cmd": "meta", "command": "meta",
		"controlormeta": "control",
	} {
		keys[alias] = keys[name]
	}
	if runtime.GOOS == "darwin" {
		keys["controlormeta"] = keys["meta"]
	}
	return keys
})

func keyFor(character rune) key {
	if k, ok := keyboard()[string(character)]; ok {
		return k
	}
	return key{name: string(character), text: string(character)}
}

// chord is keys that go down in order and come up in reverse.
type chord []key

// parseChord reads a key's name, or several joined by "+".
func parseChord(source string) (chord, error) {
	var keys chord
	for rest := source; rest != ""; {
		// A name is at least one character long, so "+" is one.
		name, _, more := strings.Cut(rest[1:], "+")
		name = rest[:1] + name
		rest = strings.TrimPrefix(rest[len(name):], "+")
		if trimmed := strings.TrimSpace(name); trimmed != "" {
			name = trimmed
		}
		k, known := keyboard()[strings.ToLower(name)]
		if character, size := utf8.DecodeRuneInString(name); size == len(name) {
			k, known = keyFor(character), true
		}
		if !known || more && (rest == "" || k.modifier == 0) {
			keys = nil
			break
		}
		keys = append(keys, k)
	}
	if len(keys) == 0 {
		// What was given may be a secret that was meant for `type`.
		return nil, wire.Usage("Unknown key", "Use names such as Enter, Tab, ArrowDown, a or Control+a. For text, use type.")
	}
	return keys, nil
}

func chordOf(names ...string) chord {
	keys := make(chord, len(names))
	for i, name := range names {
		keys[i] = keyboard()[strings.ToLower(name)]
	}
	return keys
}

func (c chord) last() key { return c[len(c)-1] }

func (c chord) modifiers() (bits int) {
	for _, k := range c {
		bits |= k.modifier
	}
	return bits
}

func (c chord) isShortcut() bool { return c.modifiers()&^shiftBit != 0 }

// typesCharacter reports whether the chord could be part of a secret.
func (c chord) typesCharacter() bool {
	return !c.isShortcut() && c.last().text != "" && c.last().name != "Enter"
}

// editingCommand names what the chord does to text. On macOS only the command has that effect.
func (c chord) editingCommand() string {
	code := c.last().code
	switch c.modifiers() {
	case controlBit, metaBit:
		return map[string]string{
			"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo", "KeyY": "redo", "Insert": "copy",
		}[code]
	case controlBit | shiftBit, metaBit | shiftBit:
		return map[string]string{"KeyZ": "redo", "KeyV": "paste"}[code]
	case shiftBit:
		return map[string]string{"Insert": "paste", "Delete": "cut"}[code]
	}
	return ""
}

func (c chord) events() []chromium.Request {
	var events []chromium.Request
	held := 0
	add := func(kind string, k key, params map[string]any) {
		params["type"], params["modifiers"], params["key"], params["code"] = kind, held, k.name, k.code
		params["windowsVirtualKeyCode"], params["isKeypad"] = k.keyCode, k.location == 3
		params["location"] = k.location % 3
		events = append(events, chromium.Raw{Method: "Input.dispatchKeyEvent", Params: params})
	}
	keys := slices.Clone(c)
	for i, k := range keys {
		held |= k.modifier
		if held&shiftBit != 0 && k.shifted != "" {
			k.name, k.text = k.shifted, k.shifted
			keys[i] = k
		}
		if command := c.editingCommand(); command != "" && k.modifier == 0 {
			add("rawKeyDown", k, map[string]any{"commands": []string{command}})
		} else if k.text == "" || c.isShortcut() {
			add("rawKeyDown", k, map[string]any{})
		} else {
			add("keyDown", k, map[string]any{"text": k.text})
		}
	}
	for _, k := range slices.Backward(keys) {
		held &^= k.modifier
		add("keyUp", k, map[string]any{})
	}
	return events
}
