package observe

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
)

// Nimbus returns the backend of a cluster. It follows the leader as any client does, so a standby can use it.
func Nimbus(client *api.Client) Backend {
	return nimbusBackend{savedControls{func(string) (Saved, error) { return client.Clone(), nil }}, client}
}

type nimbusBackend struct {
	savedControls
	client *api.Client
}

// classify makes Nimbus's refusals match [ErrNotFound] or [ErrRefused].
func classify(err error) error {
	switch refusal, refused := errors.AsType[api.RefusedError](err); {
	case !refused || refusal.Status >= http.StatusInternalServerError:
		return err
	case refusal.Status == http.StatusNotFound:
		return Refusal(ErrNotFound, "%v", err)
	default:
		return Refusal(ErrRefused, "%v", err)
	}
}

func classified[T any](answer T, err error) (T, error) { return answer, classify(err) }

func (n nimbusBackend) Daemons(ctx context.Context) (api.Cluster, error) {
	return n.client.Clone().Cluster(ctx)
}

func (n nimbusBackend) List(ctx context.Context) ([]api.Summary, error) {
	return n.client.Clone().List(ctx)
}

func (n nimbusBackend) Status(ctx context.Context, name string) (api.Status, error) {
	return classified(n.client.Clone().Status(ctx, name))
}

func (n nimbusBackend) Config(ctx context.Context, name string) (config.Values, error) {
	return classified(n.client.Clone().Config(ctx, name))
}

func (n nimbusBackend) Errors(ctx context.Context, name string) ([]cluster.Error, error) {
	return classified(n.client.Clone().Errors(ctx, name))
}

func (n nimbusBackend) Logs(ctx context.Context, name string, query cluster.LogQuery, show func(cluster.LogLine) error) error {
	return classify(n.client.Clone().Logs(ctx, name, query, func(event api.LogEvent) error {
		if event.Line == nil {
			return show(cluster.LogLine{Time: time.Now(), Level: slog.LevelWarn.String(), Message: event.Gap})
		}
		return show(*event.Line)
	}))
}

func (n nimbusBackend) Tap(ctx context.Context, name string, query TapQuery, show func(Tapped) error) error {
	return classify(n.client.Clone().Tap(ctx, name, query, show))
}

func (n nimbusBackend) LogLevels(ctx context.Context, name string) ([]LogLevel, error) {
	status, err := n.Status(ctx, name)
	return append([]LogLevel{}, status.LogLevels...), err
}

func (n nimbusBackend) SetLogLevel(ctx context.Context, name string, level LogLevel) error {
	return classify(n.client.Clone().SetLogLevel(ctx, name, level))
}

func (n nimbusBackend) SetActive(ctx context.Context, name string, active bool) error {
	return classify(n.client.Clone().SetActive(ctx, name, active))
}

func (n nimbusBackend) Rebalance(ctx context.Context, name string, change Change) error {
	return n.request(ctx, name, api.Request{
		Kind: cluster.Rebalance, Wait: change.Wait, Workers: change.Workers, Executors: change.Executors, SplitTotals: change.SplitTotals,
	})
}

func (n nimbusBackend) Kill(ctx context.Context, name string, change Change) error {
	return n.request(ctx, name, api.Request{Kind: cluster.Kill, Wait: change.Wait})
}

func (n nimbusBackend) request(ctx context.Context, name string, request api.Request) error {
	request.ID = cluster.RandomID()
	return classify(n.client.Clone().Request(ctx, name, request))
}
