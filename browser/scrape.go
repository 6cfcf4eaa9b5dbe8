package browser

import (
	"context"
	"fmt"
	"path"

	"pairhub/hub/wire"
)

// scraped is one entry of a scrape's manifest.
type scraped struct {
	Source string `json:"src"`
	File   string `json:"file,omitempty"`
	Size   int    `json:"size,omitempty"`
	Type   string `json:"type,omitempty"`
	Error  string `json:"error,omitempty"`
}

func (t *turn) scrape(ctx context.Context) (wire.Outcome, error) {
	args := t.job.Args
	addresses, err := t.page.MediaURLs(ctx, args.Text("kind"), args.Text("selector"))
	if err != nil {
		return wire.Outcome{}, err
	} else if len(addresses) == 0 {
		return said("No " + args.Text("kind") + " found to scrape.")
	}
	found := len(addresses)
	addresses = addresses[:min(found, args.Int("limit"))]

	var outcome wire.Outcome
	dir, total := args.Text("dir"), 0
	items := make([]scraped, len(addresses))
	err = t.withFetcher(ctx, func(f *fetcher) error {
		for i, address := range addresses {
			items[i].Source = showURL(address)
			file, err := f.fetch(ctx, address, wire.MaxFileBytes-total)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				items[i].Error = wire.AsError(err).Message
				continue
			}
			total += len(file.Data)
			items[i].File, items[i].Size, items[i].Type = fmt.Sprintf("%03d-%s", i+1, file.Name), len(file.Data), file.mimeType
			outcome.Files = append(outcome.Files, wire.File{Name: path.Join(dir, items[i].File), Data: file.Data})
		}
		return nil
	})
	if err != nil {
		return wire.Outcome{}, err
	}
	saved := len(outcome.Files)
	manifest := wire.File{Name: path.Join(dir, "manifest.json")}
	manifest.Data = []byte(indentedJSON(map[string]any{"url": t.shownURL(), "items": items}) + "\n")
	outcome.Files = append(outcome.Files, manifest)
	outcome.Text = fmt.Sprintf("Scraped %d items to %s/ (%s)", saved, dir, showSize(total))
	if failed := len(items) - saved; failed > 0 {
		outcome.Text += fmt.Sprintf("\n%d failed: %s says why", failed, manifest.Name)
	}
	if left := found - len(items); left > 0 {
		outcome.Text += fmt.Sprintf("\n%d more are past --limit", left)
	}
	return outcome, nil
}
