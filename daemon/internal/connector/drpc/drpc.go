// Package drpc is the built-in `drpc`: a spout that emits calls, and a bolt that returns their results.
package drpc

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/drpc"
	"rainband/daemon/internal/hostport"
	"rainband/multilang/component"
)

// Name is what a topology calls both.
const Name = "drpc"

// Builtins declares the spout and the bolt, which reach brokers through dial. Without it they cannot open.
func Builtins(dial drpc.Dialer) []component.Builtin {
	return []component.Builtin{{
		Name: Name,
		Help: "Emits [request, args] for each call of a function.",
		Options: []component.Option{
			{Name: "function", Type: component.Text, Required: true, Help: "The name that callers use."},
		},
		Check: func(with component.Options) error {
			if name := with.Text("function"); name == "" || strings.Contains(name, "/") {
				return errors.New("function must be a name with no slash")
			}
			return nil
		},
		Outputs: func(component.Options) map[string][]string {
			return map[string][]string{component.DefaultStream: {"request", "args"}}
		},
		Resumable: connector.AlwaysResumable,
		NewSpout: func(with component.Options) component.Spout {
			return &spout{dial: dial, function: with.Text("function")}
		},
	}, {
		Name:        Name,
		Help:        "Answers the call of each [request, result].",
		Outputs:     connector.NoOutputs,
		CheckInputs: checkInputs,
		NewBolt:     func(component.Options) component.Bolt { return &bolt{dial: dial} },
	}}
}

func checkInputs(_ component.Options, task *component.Task) error {
	for _, edge := range task.Inputs {
		if fields := task.Sources[edge.From][edge.Stream]; len(fields) != 2 {
			return fmt.Errorf("it takes [request, result], but %s emits %v", edge.From, fields)
		}
	}
	return nil
}

// servers lists the brokers' addresses. A request is named by its broker's place here, a colon and
// the broker's own id, so no tuple can make a worker dial anywhere else.
func servers(task *component.Task, dial drpc.Dialer) ([]string, error) {
	addresses := hostport.WithPort(config.DRPCServers.Get(task.Conf), config.DRPCInvocationsPort.Get(task.Conf))
	if dial == nil || len(addresses) == 0 {
		return nil, component.FatalError{Err: errors.New("it needs `rainband run`, or a cluster with drpc.servers")}
	}
	return addresses, nil
}

// parseRequest splits the JSON value that names a request.
func parseRequest(value []byte, servers int) (server int, id string, err error) {
	text, _ := component.Unquote(value)
	place, id, _ := strings.Cut(string(text), ":")
	if server, err = strconv.Atoi(place); err != nil || server < 0 || server >= servers || id == "" {
		return 0, "", fmt.Errorf("%.100s is not the request of a `drpc` spout; pass that on unchanged, as the first value", value)
	}
	return server, id, nil
}
