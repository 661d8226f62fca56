package config

import (
	"errors"
	"reflect"
	"strings"
)

// StoreURL is read by Nimbus, and by supervisors and workers on a cluster.
var StoreURL = declare("rainband.store.url", "", TopologyScope,
	"The `postgres://` URL at which a cluster keeps state, positions and dead letters. Unset, they are in SQLite on a supervisor.").
	require(func(value reflect.Value) error {
		for _, start := range []string{"postgres://", "postgresql://", "${env:"} {
			if value.IsZero() || strings.HasPrefix(value.String(), start) {
				return nil
			}
		}
		return errors.New("must start with postgres:// or be ${env:NAME}")
	})
