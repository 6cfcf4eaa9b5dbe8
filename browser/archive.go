package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/hub/wire"
)

func (t *turn) archive(ctx context.Context) (wire.Outcome, error) {
	var snapshot proto.PageCaptureSnapshotResult
	if err := t.session.Do(ctx, proto.PageCaptureSnapshot{}, &snapshot); err != nil {
		return wire.Outcome{}, err
	}
	if len(snapshot.Data) > wire.MaxFileBytes {
		return wire.Outcome{}, errFileTooLarge
	}
	data, err := scrubArchive(snapshot.Data)
	if err != nil {
		return wire.Outcome{}, wire.Fail(wire.CodePageRefused, "The page cannot be archived", "Use `pdf` or `html`.")
	}
	name := t.job.Args.Text("path")
	return wire.Outcome{
		Text:  fmt.Sprintf("Archive saved: %s (%s, MHTML)", name, showSize(len(data))),
		Files: []wire.File{{Name: name, Data: data}},
	}, nil
}

// scrubArchive rewrites MHTML without the secrets in its documents and addresses.
func scrubArchive(mhtml string) ([]byte, error) {
	message, err := mail.ReadMessage(strings.NewReader(mhtml))
	if err != nil {
		return nil, err
	}
	_, params, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writeHeader := func(header map[string][]string) {
		for _, name := range slices.Sorted(maps.Keys(header)) {
			value := header[name][0]
			if strings.HasSuffix(name, "Location") {
				value = wire.Redact(value)
			}
			// The title of a page that has none is its address.
			if name != "Subject" || wire.Redact(value) == value {
				archive.WriteString(name + ": " + value + "\r\n")
			}
		}
		archive.WriteString("\r\n")
	}
	writeHeader(message.Header)
	parts := multipart.NewReader(message.Body, params["boundary"])
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			archive.WriteString("\r\n--" + params["boundary"] + "--\r\n")
			return archive.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		archive.WriteString("\r\n--" + params["boundary"] + "\r\n")
		writeHeader(part.Header)
		if err := copyPart(&archive, part); err != nil {
			return nil, err
		}
	}
}

func copyPart(archive io.Writer, part *multipart.Part) error {
	if !strings.Contains(part.Header.Get("Content-Type"), "html") {
		_, err := io.Copy(archive, part)
		return err
	}
	document, err := io.ReadAll(quotedprintable.NewReader(part))
	if err != nil {
		return err
	}
	encoder := quotedprintable.NewWriter(archive)
	_, err = encoder.Write(scrubHTML(document))
	return errors.Join(err, encoder.Close())
}
