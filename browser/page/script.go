package page

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// The files of script/ share one scope and run in the order of their names. What
// runs at their top level runs on every navigation.
//
//go:embed script/*.js
var scripts embed.FS

// firstScript declares what the others register with.
const firstScript = "script/api.js"

// bundle returns the scripts inside one closure.
var bundle = sync.OnceValue(func() string {
	var source strings.Builder
	add := func(name string) {
		text, _ := scripts.ReadFile(name) // Embedded files cannot fail to be read.
		source.Write(text)
	}
	source.WriteString("(() => {\n'use strict';\n")
	add(firstScript)
	names, _ := fs.Glob(scripts, "script/*.js")
	for _, name := range names {
		if name != firstScript {
			add(name)
		}
	}
	source.WriteString("})();")
	return source.String()
})
