package supervisor

import (
	"errors"
	"log/slog"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/supervisor/slot"
	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

// step gives a slot an event, and does what it says.
func (s *supervisor) step(port int, event slot.Event) {
	next, actions := s.slots[port].Step(event)
	s.slots[port] = next
	t := s.tenants[next.Worker]
	for _, action := range actions {
		switch action.Verb {
		case slot.Fetch:
			s.fetch(t, next.Turn)
		case slot.Launch:
			s.launch(t)
		case slot.Backoff:
			s.expire(port, next.Turn, action.Delay)
		case slot.Stop:
			t.log.Info("stopping a worker")
			t.process.Stop()
			s.expire(port, next.Turn, t.stopGrace())
		case slot.Kill:
			t.log.Warn("killing a worker that did not stop in time")
			t.process.Kill()
		}
	}
}

func (s *supervisor) expire(port, turn int, delay time.Duration) {
	time.AfterFunc(delay, func() { s.post(func() { s.step(port, slot.Expired{Turn: turn}) }) })
}

func (s *supervisor) fetch(t *tenant, turn int) {
	assignment := t.assignment
	s.background.Go(func() {
		err := s.bundles.ensure(s.ctx, assignment)
		s.post(func() {
			if err != nil && s.slots[t.worker.Port].Turn == turn {
				s.recordFailedFetch(t, err)
			}
			s.step(t.worker.Port, slot.Fetched{Turn: turn, OK: err == nil})
		})
	})
}

// recordFailedFetch does not count it against a worker that Nimbus or the store is away.
func (s *supervisor) recordFailedFetch(t *tenant, err error) {
	if !errors.Is(err, cluster.ErrUnavailable) {
		s.recordSetback(t, err.Error())
	} else if t.problem != err.Error() {
		t.problem = err.Error()
		t.log.Warn("waiting for a bundle", "problem", t.problem)
	}
}

func (s *supervisor) launch(t *tenant) {
	process, err := s.launcher.Launch(s.folders.worker(t.worker.ID), workerproc.Spec{
		Worker: t.worker, Assignment: t.assignment,
		Dir: s.folders.bundle(t.assignment), DataDir: s.dataDir(t), Log: s.logPlace(t),
		Listen: s.Listen, CredentialFile: s.Credential.Path, Timeout: config.WorkerTimeout.Get(s.Conf),
	})
	if err != nil {
		_, fatal := errors.AsType[component.FatalError](err)
		s.exited(t, workerproc.Exit{Fatal: fatal, Problem: err.Error()})
		return
	}
	if t.begin(process); process.Adopted() {
		t.log.Info("adopted a worker", "pid", process.PID)
		if t.assigned { // otherwise all that we have is the assignment that it started with
			process.Assign(t.assignment)
		}
	} else {
		t.log.Info("started a worker", "pid", process.PID)
	}
	s.background.Go(func() {
		exit, err := process.Watch(s.ctx, func(status *worker.Status) { s.post(func() { s.heard(t, status) }) })
		if err == nil {
			s.post(func() { s.exited(t, exit) })
		}
	})
}

func (s *supervisor) heard(t *tenant, status *worker.Status) {
	if t.note(status); status.Ready {
		s.step(t.worker.Port, slot.Opened{})
	}
}

func (s *supervisor) exited(t *tenant, exit workerproc.Exit) {
	t.process = nil
	if s.slots[t.worker.Port].State != slot.Stopping || exit.Fatal {
		s.recordSetback(t, exit.Problem)
	}
	s.step(t.worker.Port, slot.Exited{Fatal: exit.Fatal})
}

// recordSetback is for a worker with no process, whose log is free for the supervisor to write.
func (s *supervisor) recordSetback(t *tenant, problem string) {
	t.log.Warn("a worker failed", "problem", logs.Shorten(problem, cluster.MaxErrorBytes))
	t.fail(problem)
	log := logs.Open(s.logPlace(t))
	defer log.Close()
	if err := log.Add(cluster.LogLine{Level: slog.LevelError.String(), Message: problem}); err != nil {
		t.log.Warn("cannot write a worker's log", "error", err)
	}
}

func (s *supervisor) dataDir(t *tenant) string {
	return s.folders.data(t.assignment.Version.Topology.Name)
}

func (s *supervisor) logPlace(t *tenant) logs.Place {
	return logs.Place{
		Dir: s.folders.logsOf(t.assignment.TopologyID), Host: t.worker.Host, Port: t.worker.Port, MaxBytes: config.LogBytes.Get(s.Conf),
	}
}
