package command

import "pairhub/hub/wire"

var profile = []*Spec{
	{Name: "cookies", Summary: "List the cookies as JSON", Scopes: admin, ReadOnly: true, Output: PageData},
	{
		Name: "cookie", Summary: "Set a cookie for the page's site", Example: []string{"theme=dark"},
		Params: []Param{{Name: "pair", Required: true, Help: "name=value"}}, Scopes: admin,
	},
	{
		Name: "cookie-import", Summary: "Load cookies from Playwright or extension JSON, or a cookies.txt",
		Example: []string{"cookies.json"},
		Params:  []Param{{Name: "file", Kind: InFile, Required: true, Help: "the file"}}, Scopes: admin,
	},
	{
		Name: "storage", Summary: "Read localStorage and sessionStorage, or set a key", Example: []string{"set", "theme", "dark"},
		Params: []Param{
			{Name: "action", Kind: Text, Choices: []string{"set"}, Help: "set, to write"},
			{Name: "key", Kind: Text, Help: "the localStorage key"},
			{Name: "value", Rest: true, Help: "its value"},
		},
		Scopes: admin, Output: PageData,
	},
	{
		Name: "header", Summary: "Send a header with every request", Example: []string{"X-Team:blue"},
		Params: []Param{{Name: "header", Required: true, Rest: true, Help: "name:value"}}, Scopes: admin,
	},
	{
		Name: "useragent", Summary: "Set the user agent", Example: []string{"ExampleBot/1.0"},
		Params: []Param{{Name: "value", Kind: Text, Required: true, Rest: true, Help: "the user agent"}}, Scopes: admin,
	},
	{
		Name: "state", Summary: "Save or load logins and open pages under a name", Example: []string{"save", "work"},
		Params: []Param{
			{Name: "action", Kind: Text, Required: true, Choices: []string{"save", "load"}, Help: "what to do"},
			{Name: "name", Kind: Text, Required: true, Help: "letters, digits, - and _"},
		},
		Scopes: control, Turn: NoTab,
	},
}

var tabs = []*Spec{
	{
		Name: "newtab", Summary: "Open a tab and make it your current one", Example: []string{"https://example.com/"},
		Params: []Param{{Name: "url", Kind: URL, Help: "the address"}, toggle("json", "reply as JSON"), thenSnapshot},
		Scopes: write, Tunnel: true, Everyday: true, Turn: NoTab,
	},
	{
		Name: "tabs", Summary: "List your tabs",
		Scopes: read, Tunnel: true, Everyday: true, ReadOnly: true, Turn: NoTab, Output: PageData,
	},
	{
		Name: "tab", Summary: "Make a tab your current one", Example: []string{"1"},
		Params: []Param{{Name: "id", Kind: Tab, Required: true, Help: "the tab"}},
		Scopes: meta, Tunnel: true, ReadOnly: true, Turn: NoTab,
	},
	{
		Name: "closetab", Summary: "Close a tab, by default the current one",
		Params: []Param{{Name: "id", Kind: Tab, Help: "the tab"}}, Scopes: write, Tunnel: true, Everyday: true, Turn: Immediate,
	},
	{
		Name: "tab-each", Summary: "Run a command in each of the operator's tabs", Example: []string{"url"},
		Params: []Param{{Name: "command", Required: true, List: true, Verbatim: true, Help: "the command and its arguments"}},
		Turn:   NoTab,
	},
	{Name: "focus", Summary: "Bring the browser's window to the front", Params: []Param{optionalElement}, ReadOnly: true},
}

var session = []*Spec{
	{
		Name: "chain", Summary: "Run up to 50 commands in one request", Example: []string{`fill #name "Ada L" | click text=Save`},
		Params: []Param{
			{Name: "steps", Required: true, Help: `[["fill","@e1","x"],["click","@e2"]], or: fill @e1 "x" | click @e2`},
			toggle("bail", "stop at the first error"),
		},
		Scopes: meta, Tunnel: true, Turn: NoTab,
	},
	{
		Name: "help", Summary: "List the commands that you may run, or explain one", Example: []string{"click"},
		Params: []Param{{Name: "command", Kind: Text, Help: "the command"}},
		Scopes: wire.AllScopes, Tunnel: true, ReadOnly: true, Turn: NoTab,
	},
	{Name: "status", Summary: "Report the hub's state", Scopes: read, ReadOnly: true, Turn: NoTab},
	{
		Name: "handoff", Summary: "Ask the person to take over the tab, as for a login or a CAPTCHA",
		Example: []string{"Please", "sign", "in"},
		Params:  []Param{{Name: "message", Kind: Text, Rest: true, Help: "what you need"}},
		Scopes:  write, Tunnel: true, ReadOnly: true, Turn: Immediate,
	},
	{
		Name: "resume", Summary: "Wait until the person hands the tab back, then list its elements",
		Params: []Param{number("timeout", 0, maxWaitMS, "120000", "milliseconds to wait at most")},
		Scopes: write, Tunnel: true, ReadOnly: true, Turn: NoTab,
	},
	{
		Name: "inbox", Summary: "Read the notes that the person sent you", Params: []Param{toggle("clear", "then empty it")},
		Scopes: meta, Tunnel: true, ReadOnly: true, Turn: NoTab,
	},
	{
		Name: "watch", Summary: "Only observe while the person browses, until `watch stop`", Example: []string{"stop"},
		Params: []Param{{Name: "stop", Kind: Text, Choices: []string{"stop"}, Help: "end it"}},
		Scopes: meta, ReadOnly: true, Turn: NoTab,
	},
	{Name: "stop", Summary: "Stop the daemon", Scopes: control, Turn: NoTab},
	{Name: "restart", Summary: "Restart the daemon; pairings, logins and tabs come back", Scopes: control, Turn: NoTab},
}
