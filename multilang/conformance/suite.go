package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"rainband/multilang/process"
)

// Program is the program under test.
type Program struct {
	Argv []string
	Dir  string
	Env  []string
	// Timeout bounds the wait for each step.
	Timeout time.Duration
}

// Outcome is how a scenario went.
type Outcome struct {
	Scenario string
	// Unsupported names a capability that the program lacks, for which the scenario was not run.
	Unsupported string
	// Err is nil if it passed or was not run.
	Err error
	// Exchange is what was said in both directions, and Stderr the last of what the program wrote there.
	Exchange []string
	Stderr   string
}

// Run plays those scenarios whose names contain only, and reports each as it ends. The error is for
// a program that cannot be checked at all.
func Run(ctx context.Context, program Program, only string, report func(Outcome)) error {
	scenarios, err := Scenarios()
	if err != nil {
		return err
	}
	lacking, err := program.unsupported(ctx, scenarios)
	if err != nil {
		return err
	}
	scenarios = slices.DeleteFunc(scenarios, func(s Scenario) bool { return !strings.Contains(s.Name, only) })
	if len(scenarios) == 0 {
		return fmt.Errorf("no scenario has %q in its name", only)
	}
	for _, scenario := range scenarios {
		outcome := Outcome{Scenario: scenario.Name}
		if i := slices.IndexFunc(scenario.Needs, func(need string) bool { return slices.Contains(lacking, need) }); i >= 0 {
			outcome.Unsupported = scenario.Needs[i]
		} else {
			outcome = play(ctx, program, scenario)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report(outcome)
	}
	return nil
}

func (p Program) start(ctx context.Context, kind string, env ...string) (*process.Process, error) {
	return process.Start(ctx, process.Spec{
		Argv: append(slices.Clone(p.Argv), kind), Dir: p.Dir, Env: slices.Concat(p.Env, env), Log: slog.New(slog.DiscardHandler),
	})
}

// firstStartAllowance multiplies the timeout for the first start, which may have to compile the program.
const firstStartAllowance = 6

// unsupported asks the program which capabilities it lacks.
func (p Program) unsupported(ctx context.Context, scenarios []Scenario) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, firstStartAllowance*p.Timeout)
	defer cancel()
	child, err := p.start(ctx, "unsupported")
	if err != nil {
		return nil, err
	}
	defer func() { _ = child.Kill() }()
	_ = child.Stdin.Close() // it is already closed if the program has exited
	answer, readErr := io.ReadAll(io.LimitReader(child.Stdout, 4096))
	if exit := child.Wait(); !exit.State.Success() {
		return nil, fmt.Errorf("given the argument `unsupported`, the program must list the capabilities that it lacks and exit 0; "+
			"see docs/conformance.md: %w", errors.Join(ctx.Err(), exit))
	}
	var known []string
	for _, scenario := range scenarios {
		known = append(known, scenario.Needs...)
	}
	slices.Sort(known)
	lacking := strings.Fields(string(answer))
	for _, name := range lacking {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("given the argument `unsupported`, the program printed %q, which is not one of the capabilities: %s",
				name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return lacking, readErr
}
