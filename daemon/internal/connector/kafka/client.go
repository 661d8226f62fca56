package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// checkInterval is how often the cluster is asked about its topics, which also shows an outage.
const checkInterval = 2 * time.Second

func securityOptions() []component.Option {
	return append([]component.Option{
		{Name: "sasl", Type: component.Text, OneOf: []string{"plain", "scram-sha-256", "scram-sha-512"}, Help: "How to log in."},
		{Name: "username", Type: component.Text, Help: "The user to log in as."},
		remote.PasswordOption,
		{Name: "tls", Type: component.Boolean, Default: false, Help: "Connect with TLS, as `tls_ca` and `tls_cert` imply."},
	}, remote.TLSOptions()...)
}

// brokersOf also splits at commas, as Kafka's own bootstrap.servers is written.
func brokersOf(with component.Options) []string {
	return strings.FieldsFunc(strings.Join(with.List("brokers"), ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func checkClient(with component.Options) error {
	brokers := brokersOf(with)
	if len(brokers) == 0 {
		return errors.New("brokers is empty")
	}
	if slices.ContainsFunc(brokers, func(broker string) bool { return strings.ContainsAny(broker, "/@") }) {
		return errors.New("each of brokers is host:port, with no scheme or user; see the options tls and sasl")
	}
	if mechanism := with.Text("sasl") != ""; mechanism != (with.Text("username") != "") || mechanism != (with.Text("password") != "") {
		return errors.New("to log in, give all of sasl, username and password")
	}
	return nil
}

func mechanismOf(with component.Options) sasl.Mechanism {
	user, password := with.Text("username"), with.Text("password")
	switch with.Text("sasl") {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	}
	return nil
}

// cluster is how to reach the brokers.
type cluster struct {
	place   string
	options []kgo.Opt
}

func newCluster(task *component.Task, with component.Options) (cluster, error) {
	if err := checkClient(with); err != nil {
		return cluster{}, err
	}
	c := cluster{place: "Kafka at " + strings.Join(brokersOf(with), ","), options: []kgo.Opt{
		kgo.SeedBrokers(brokersOf(with)...), kgo.ClientID("rainband"), kgo.DisableClientMetrics(),
		kgo.DialTimeout(remote.ConnectTimeout), kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.RetryBackoffFn(func(fails int) time.Duration { return min(time.Duration(fails)*50*time.Millisecond, time.Second) }),
		kgo.RetryTimeout(5 * time.Second),
	}}
	if mechanism := mechanismOf(with); mechanism != nil {
		c.options = append(c.options, kgo.SASL(mechanism))
	}
	config, err := remote.TLSConfig(task, with, with.Bool("tls"))
	if config != nil {
		c.options = append(c.options, kgo.DialTLSConfig(config))
	}
	return c, err
}

func (c cluster) connect(more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.options, more)...)
}

// explain names the cluster in an error, and marks the error if it is no outage.
func (c cluster) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok && cause.Op != "dial" {
		err = fmt.Errorf("%s: %w", cause.Op, cause.Err) // without the local port, so that repeats are alike
	}
	err = fmt.Errorf("%s: %w", c.place, err)
	if isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState, kerr.TopicAuthorizationFailed,
		kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
		kerr.InvalidTransactionTimeout, kerr.UnsupportedVersion) {
		return remote.LastingError{Err: err}
	}
	return err
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// topicInfo is what a topic is now. One that is deleted and made again has a new id.
type topicInfo struct {
	id         string
	partitions int32
}

// describe asks a broker, never the client's cache, and fails if a topic does not exist.
func describe(ctx context.Context, client *kgo.Client, topics ...string) (map[string]topicInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, remote.ConnectTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	found := map[string]topicInfo{}
	for _, topic := range response.Topics {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case topic.Topic == nil:
		case isAny(err, kerr.UnknownTopicOrPartition, kerr.InvalidTopicException):
			return nil, fmt.Errorf("there is no topic %q", *topic.Topic)
		case err != nil:
			return nil, fmt.Errorf("topic %s: %w", *topic.Topic, err)
		default:
			found[*topic.Topic] = topicInfo{fmt.Sprintf("%x", topic.TopicID), int32(len(topic.Partitions))}
		}
	}
	return found, nil
}
