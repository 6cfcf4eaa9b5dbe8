package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"gopkg.in/natefinch/lumberjack.v2"

	"pairhub/hub/daemon"
)

func (c *cli) serveCommand() *cobra.Command {
	var detached bool
	var wanted func() (daemon.Settings, error)
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the daemon in the foreground", Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := wanted()
			if err != nil {
				return err
			}
			if state, _ := settings.Running(); state != nil && c.force {
				if err := settings.ForceStop(state); err != nil {
					return err
				}
			}
			return c.serve(cmd.Context(), settings, detached)
		},
	}
	wanted = c.natsFlags(cmd)
	cmd.Flags().BoolVar(&detached, daemon.DetachedFlag, false, "")
	cmd.Flags().Lookup(daemon.DetachedFlag).Hidden = true
	return cmd
}

func (c *cli) serve(ctx context.Context, settings daemon.Settings, detached bool) error {
	log := c.stderr
	if detached {
		log = &lumberjack.Logger{Filename: settings.LogFile(), MaxSize: 5, MaxBackups: 1}
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	signalled, ignoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer ignoreSignals()
	for {
		running, err := daemon.Start(settings)
		if detached {
			daemon.Report(c.stdout, err)
		}
		if err != nil {
			slog.Error("could not start", "error", err)
			return err
		}
		if detached {
			keepCrashesIn(settings.LogFile())
		}
		context.AfterFunc(signalled, func() { running.Stop(false) })
		restart, err := running.Wait()
		if err != nil {
			slog.Error("could not save everything", "error", err)
		}
		switch {
		case !restart || signalled.Err() != nil:
			return err
		case detached:
			// A new process also takes up a newly installed binary.
			_, _, err := settings.Ensure(signalled)
			return cmp.Or(err, signalled.Err())
		}
	}
}

func keepCrashesIn(path string) {
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close()
	}
}
