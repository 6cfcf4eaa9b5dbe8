package mcp

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const (
	maxImages = 4
	// maxImageBytes stays under 5 MB once it is in base64, where model APIs draw the line.
	maxImageBytes = 3_750_000
)

// album is a reply's text with the pictures that go with it.
type album struct {
	text   string
	images []sdk.Content
}

// askForInlinePicture has a screenshot that names no file come back in the
// reply. Two at once would otherwise share the default file.
func askForInlinePicture(request *wire.Request) bool {
	spec := command.Find(request.Command)
	if spec == nil || spec.Name != "screenshot" {
		return false
	}
	call, err := spec.Parse(request.Args)
	if err != nil || call.Args.Has("path") && !call.Args.Has("base64") {
		return false
	}
	request.Args = append(wire.Words{"--base64"}, request.Args...)
	return true
}

func (a *album) takeDataURL() {
	line, rest, _ := strings.Cut(a.text, "\n")
	_, encoded, found := strings.Cut(line, ";base64,")
	if data, err := base64.StdEncoding.DecodeString(encoded); found && err == nil {
		a.text = strings.TrimSpace("Screenshot taken.\n" + rest)
		a.add("The picture", data)
	}
}

func (a *album) addFiles(agent Agent, files []wire.StoredFile) {
	var seen []string
	for _, file := range files {
		if !strings.HasPrefix(mime.TypeByExtension(filepath.Ext(file.Name)), "image/") || slices.Contains(seen, file.Name) {
			continue
		}
		if seen = append(seen, file.Name); len(seen) > maxImages {
			a.text += fmt.Sprintf("\nOnly the first %d pictures are shown.", maxImages)
			return
		}
		name := wire.OneLine(filepath.Base(file.Name), 100)
		if data, err := agent.ReadFile(file.Name); err != nil {
			a.text += "\n" + name + " is not shown: " + wire.AsError(err).Message
		} else {
			a.add(name, data)
		}
	}
}

func (a *album) add(name string, data []byte) {
	switch kind := http.DetectContentType(data); {
	case kind != "image/png" && kind != "image/jpeg" && kind != "image/webp":
	case len(data) > maxImageBytes:
		a.text += "\n" + name + " is too large to show. Take one of the viewport or of an element."
	default:
		a.images = append(a.images, &sdk.ImageContent{Data: data, MIMEType: kind})
	}
}
