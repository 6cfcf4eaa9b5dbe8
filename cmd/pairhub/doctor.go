package main

import (
	"github.com/spf13/cobra"

	"pairhub/browser/chromium"
)

func (c *cli) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check this machine's set-up, and say how to mend it", Args: exactly(0),
		RunE: func(*cobra.Command, []string) error {
			path, err := chromium.Find()
			if err != nil {
				return err
			}
			return c.showText(path)
		},
	}
	cmd.Flags().Bool("browser-path", false, "only print the browser that would run")
	return cmd
}
