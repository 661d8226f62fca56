package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// helpGroups lists the commands in the order that a user comes to need them.
var helpGroups = []struct{ title, commands string }{
	{"Write and run a topology", "init run validate test exec schema shims check-protocol"},
	{"Deploy it", "submit update rebalance activate deactivate kill bundle"},
	{"Watch it", "list status logs errors tap state dead-letters log-level ui drpc-client"},
	{"Run a cluster", "dev nimbus supervisor drpc login config"},
}

// otherNames has what other tools call a command. They are suggested, and not accepted.
var otherNames = map[string][]string{
	"init": {"new", "create"}, "run": {"start", "local"}, "validate": {"lint"}, "submit": {"deploy", "start"},
	"kill": {"stop", "delete", "remove", "rm"}, "list": {"ps", "ls"}, "rebalance": {"scale"},
	"activate": {"resume"}, "deactivate": {"pause"}, "dead-letters": {"replay", "dlq"}, "status": {"monitor"},
}

// addGuidance groups the commands in the help, and has a wrong command line answered with the right one.
func addGuidance(root *cobra.Command) {
	for _, group := range helpGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
	}
	for _, command := range root.Commands() {
		for _, group := range helpGroups {
			if slices.Contains(strings.Fields(group.commands), command.Name()) {
				command.GroupID = group.title
			}
		}
		command.SuggestFor = otherNames[command.Name()]
		if command.Args != nil {
			command.Args = withUsage(command.Args)
		}
	}
}

// withUsage shows what the arguments should be, where cobra only counts them.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		err := check(command, args)
		if err == nil {
			return nil
		}
		problem := "an argument is missing"
		for kept := range args {
			if check(command, args[:kept]) == nil {
				problem = fmt.Sprintf("unexpected argument %q", args[kept])
			}
		}
		return errors.New(problem + "\nUsage: rainband " + command.Use)
	}
}
