package worker

import (
	"cmp"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/topology"
)

// settings is a component's configuration, as the worker reads it.
type settings struct {
	// holdTimeout limits how long a bolt may keep a tuple after its call; zero is no limit.
	holdTimeout time.Duration
	// callTimeout limits how long a call may go without progress, and callSetting names the key to raise.
	callTimeout time.Duration
	callSetting string

	startTimeout  time.Duration
	tick          time.Duration
	maxPending    int
	maxBytes      int
	outageRecords int
	maxStateBytes int
	maxMemory     int
	logRate       int
	// barrierTimeout limits how long held tuples may keep a barrier waiting.
	barrierTimeout time.Duration
	debug          bool
	retry          topology.Retry
}

func readSettings(spec *topology.Component, conf config.Values) settings {
	s := settings{
		holdTimeout:   cmp.Or(spec.Timeout, config.MessageTimeout.Get(conf)),
		callSetting:   config.MessageTimeout.Name,
		startTimeout:  cmp.Or(spec.StartTimeout, config.StartTimeout.Get(conf)),
		tick:          config.TickFrequency.Get(conf),
		maxPending:    config.MaxSpoutPending.Get(conf),
		maxBytes:      config.MaxPendingBytes.Get(conf),
		outageRecords: config.OutageRecords.Get(conf),
		maxStateBytes: config.MaxStateBytes.Get(conf),
		maxMemory:     config.ChildMemory.Get(conf),
		logRate:       config.ChildLogRate.Get(conf),
		debug:         config.Debug.Get(conf),
		retry: firstSet(spec.Retry, topology.Retry{
			Attempts:   config.RetryAttempts.Get(conf),
			Backoff:    config.RetryBackoff.Get(conf),
			MaxBackoff: config.RetryMaxBackoff.Get(conf),
		}),
	}
	s.callTimeout, s.barrierTimeout = s.holdTimeout, max(config.CheckpointTimeout.Get(conf), 2*s.holdTimeout)
	if silence := config.SubprocessTimeout.Get(conf); silence > 0 && spec.Timeout == 0 {
		s.callTimeout, s.callSetting = silence, config.SubprocessTimeout.Name
	}
	if !config.MessageTimeouts.Get(conf) && spec.Timeout == 0 {
		s.holdTimeout = 0
	}
	return s
}

// ownRetry is the retry policy that the topology file sets on the component itself.
func ownRetry(spec *topology.Component) topology.Retry {
	var own topology.Retry
	if config.RetryAttempts.IsSet(spec.Config) {
		own.Attempts = config.RetryAttempts.Get(spec.Config)
	}
	if config.RetryBackoff.IsSet(spec.Config) {
		own.Backoff = config.RetryBackoff.Get(spec.Config)
	}
	if config.RetryMaxBackoff.IsSet(spec.Config) {
		own.MaxBackoff = config.RetryMaxBackoff.Get(spec.Config)
	}
	return firstSet(spec.Retry, own)
}

func firstSet(first, second topology.Retry) topology.Retry {
	return topology.Retry{
		Attempts:   cmp.Or(first.Attempts, second.Attempts),
		Backoff:    cmp.Or(first.Backoff, second.Backoff),
		MaxBackoff: cmp.Or(first.MaxBackoff, second.MaxBackoff),
	}
}

// backoff doubles first for each failure after the first, up to most.
func backoff(first, most time.Duration, failures int) time.Duration {
	for ; failures > 1 && first < most; failures-- {
		first *= 2
	}
	return min(first, most)
}
