package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
)

// describe returns this supervisor's record for the store.
func (s *supervisor) describe(listener net.Listener) (*cluster.Supervisor, error) {
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return &cluster.Supervisor{
		ID: s.id, Host: s.Host, Address: net.JoinHostPort(s.Host, port), Started: time.Now(),
		Slots: config.SlotPorts.Get(s.Conf), Labels: config.SupervisorLabels.Get(s.Conf),
	}, err
}

// refuseTwin catches a folder that was copied from another machine along with the credential. Two
// supervisors with one id would both run its workers.
func (s *supervisor) refuseTwin(ctx context.Context, record *cluster.Supervisor) error {
	connecting, cancel := context.WithTimeout(ctx, patienceForStore)
	defer cancel()
	_, err := s.Store.Connected(connecting)
	if errors.Is(err, cluster.ErrDenied) {
		return err
	}
	if twin, err := cluster.Supervisors.Get(ctx, s.Store, s.id); err == nil && twin.Address != record.Address && s.answers(ctx, twin) {
		return fmt.Errorf("the supervisor at %s has the same id, %s, so %s is a copy of its folder: "+
			"move the copy away, since a machine needs only the credential to join", twin.Address, s.id, s.Dir)
	}
	return nil
}

// answers tells a live supervisor from a record that an earlier life has left.
func (s *supervisor) answers(ctx context.Context, other *cluster.Supervisor) bool {
	conn, err := s.Credential.Dial(ctx, other.Address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// announce logs once the store holds this supervisor's record, from when Nimbus may give it work.
func (s *supervisor) announce(record *cluster.Supervisor) {
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pause):
		}
		if stored, err := cluster.Supervisors.Get(s.ctx, s.Store, s.id); err == nil && stored.Started.Equal(record.Started) {
			s.Log.Info("joined the cluster")
			return
		}
	}
}
