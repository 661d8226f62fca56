package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/api"
)

// placementPatience is how long a submit waits for a slot, in case a supervisor is just starting.
const placementPatience = 5 * time.Second

func init() { register(activateCommand, deactivateCommand, rebalanceCommand, killCommand) }

func activateCommand(*app) *cobra.Command {
	return setActiveCommand("activate", "Let a topology's spouts emit", true)
}

func deactivateCommand(*app) *cobra.Command {
	return setActiveCommand("deactivate", "Pause a topology's spouts; its bolts carry on", false)
}

func setActiveCommand(verb, short string, active bool) *cobra.Command {
	command := &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1)}
	return clientCommand(command, func(ctx context.Context, client *api.Client, args []string) error {
		if err := client.SetActive(ctx, args[0], active); err != nil {
			return err
		}
		progressf("%s is %sd", args[0], verb)
		return nil
	})
}

func killCommand(*app) *cobra.Command {
	asked := change{Request: api.Request{Kind: cluster.Kill}}
	command := &cobra.Command{Use: "kill NAME", Short: "Drain a topology, then stop and remove it", Args: cobra.ExactArgs(1)}
	asked.addFlags(command)
	purging := command.Flags().Bool("purge", false, "also delete its state, positions, spools and dead letters, even if it was killed earlier")
	command.MarkFlagsMutuallyExclusive("purge", "detach")
	return clientCommand(command, func(ctx context.Context, client *api.Client, args []string) error {
		err := asked.carryOut(ctx, client, args[0], "killed")
		if *purging && (err == nil || api.IsNotFound(err)) {
			return purge(ctx, client, args[0])
		}
		return err
	})
}

func purge(ctx context.Context, client *api.Client, name string) error {
	purged, err := client.Purge(ctx, name)
	if err != nil {
		return err
	}
	if len(purged.Gaps) > 0 {
		return fmt.Errorf("%s will start afresh, but not all of its data could be deleted: %s\nRepeat the command later to delete the rest",
			name, strings.Join(purged.Gaps, "; "))
	}
	progressf("%s is purged", name)
	return nil
}

func rebalanceCommand(*app) *cobra.Command {
	asked := change{Request: api.Request{Kind: cluster.Rebalance, Executors: map[string]int{}}}
	command := &cobra.Command{
		Use: "rebalance NAME", Short: "Drain a topology, then start it on other numbers of workers or executors", Args: cobra.ExactArgs(1),
	}
	asked.addFlags(command)
	command.Flags().FuncP("num-workers", "n", "run on `N` workers", func(text string) (err error) {
		asked.Workers, err = parseCount(text)
		return err
	})
	command.Flags().FuncP("executor", "e", "give a component N executors, as `COMPONENT=N`; may be repeated", func(text string) (err error) {
		at := strings.LastIndex(text, "=")
		if at < 1 {
			return errors.New("it must be COMPONENT=N")
		}
		asked.Executors[text[:at]], err = parseCount(text[at+1:])
		return err
	})
	return clientCommand(command, func(ctx context.Context, client *api.Client, args []string) error {
		return asked.carryOut(ctx, client, args[0], "rebalanced")
	})
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, errors.New("the count must be a whole number above 0")
	}
	return count, nil
}

const splitTotalsUsage = "go on even if a bolt without state then gives totals of only the rest of the input in its finish"

// change is a request to Nimbus, and whether to stay for its outcome.
type change struct {
	api.Request
	detach bool
}

func (c *change) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&c.detach, "detach", false, "return once Nimbus has saved the request")
	if c.Kind == cluster.Submit {
		return
	}
	if c.Kind != cluster.Kill {
		command.Flags().BoolVar(&c.SplitTotals, "split-totals", false, splitTotalsUsage)
	}
	usage := "drain for at most `SECS` (default: until nothing has moved for the message timeout)"
	command.Flags().FuncP("wait", "w", usage, func(text string) error {
		wait, err := time.ParseDuration(text)
		if _, notNumber := strconv.ParseFloat(text, 64); notNumber == nil {
			wait, err = time.ParseDuration(text + "s")
		}
		if err != nil || wait < 0 {
			return errors.New("it must be a number of seconds, or a duration such as 2m")
		}
		c.Wait = &wait
		return nil
	})
}

// carryOut sends the request and reports its stages. done completes "NAME is …".
func (c *change) carryOut(ctx context.Context, client *api.Client, name, done string) error {
	c.ID = cmp.Or(c.ID, cluster.RandomID()) // A repeat keeps its id, since the first may have been saved.
	if err := client.Request(ctx, name, c.Request); err != nil {
		return err
	}
	if c.detach {
		progressf("%s: the %s is under way", name, c.Kind)
		return nil
	}
	outcome, err := c.await(ctx, client, name)
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted; the %s of %s goes on", c.Kind, name)
	}
	if err != nil {
		return fmt.Errorf("the %s of %s was accepted and goes on, but: %w", c.Kind, name, err)
	}
	if outcome.Note != "" {
		progressf("%s", outcome.Note)
	}
	if outcome.Error != "" {
		return errors.New(outcome.Error)
	}
	progressf("%s is %s", name, done)
	return nil
}

func (c *change) await(ctx context.Context, client *api.Client, name string) (api.Progress, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	cancelGivingUp := func() bool { return false }
	defer func() { cancelGivingUp() }()
	outcome, err := client.Await(ctx, name, c.Request, func(progress api.Progress) {
		progressf("%s: %s", name, progress.Stage)
		if cancelGivingUp(); len(progress.Waiting) > 0 && c.Kind == cluster.Submit {
			unplaced := fmt.Errorf("%s. It starts once there is a place for it; `rainband kill %s` withdraws it", progress.Stage, name)
			cancelGivingUp = time.AfterFunc(placementPatience, func() { giveUp(unplaced) }).Stop
		}
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return outcome, err
}
