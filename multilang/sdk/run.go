package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"

	"rainband/multilang/protocol"
)

// Initializer is a component that prepares itself before its first call. An error fails the start.
type Initializer interface {
	Init(task *Task) error
}

// Configurer is a component that departs from the default [Options].
type Configurer interface {
	Options() Options
}

// Options is what a component's code declares about itself.
type Options struct {
	// Config is configuration for this component, such as topology.tick.tuple.freq.secs.
	// The component's own `config` in the topology file overrides it.
	Config map[string]any
	// ManualAck leaves acking to the bolt: a tuple stays pending after its handler returns nil.
	ManualAck bool
	// Concurrent says that the bolt's Process or ProcessBatch is safe to call from several goroutines.
	// Without it, a `concurrency` above 1 is refused. A [BoltFunc] is taken to be safe.
	Concurrent bool
}

// RunBolt serves a bolt on stdin and stdout, and exits the program when its worker stops it.
// From now on, whatever the program prints to stdout goes to the log.
func RunBolt(bolt Bolt) {
	run(func(in io.Reader, out io.Writer) error { return ServeBolt(bolt, in, out) })
}

// RunSpout is like [RunBolt], for a spout.
func RunSpout(spout Spout) {
	run(func(in io.Reader, out io.Writer) error { return ServeSpout(spout, in, out) })
}

func run(serve func(in io.Reader, out io.Writer) error) {
	_ = os.Unsetenv("RAINBAND_COMPONENT") // it is not true of this program's own children
	kept, err := reserveStdio()
	if err == nil {
		err = serve(kept.in, kept.out)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type stdio struct{ in, out *os.File }

// reserveStdio keeps the real stdin and stdout for the protocol. For the rest of the program, and for
// its children, stdin is empty and stdout is stderr. It is not done on import, since programs that are
// no component link this package too, the rainband binary among them.
func reserveStdio() (kept stdio, err error) {
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return kept, err
	}
	defer empty.Close()
	if kept.in, err = move(syscall.Stdin, int(empty.Fd())); err == nil {
		kept.out, err = move(syscall.Stdout, syscall.Stderr)
	}
	return kept, err
}

// move returns a private copy of a descriptor, and makes the original a copy of its replacement.
func move(descriptor, replacement int) (*os.File, error) {
	private, err := syscall.Dup(descriptor)
	if err == nil {
		syscall.CloseOnExec(private)
		err = redirect(replacement, descriptor)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reserve descriptor %d: %w", descriptor, err)
	}
	return os.NewFile(uintptr(private), "protocol"), nil
}

// serve takes a component through its life: the handshake, the calls, and closing.
func serve(user any, l *link, accept protocol.Acceptance, loop func(*Task, <-chan *call) error) error {
	defer l.hangUp(io.EOF)
	task, err := greet(l, accept.Role)
	if err != nil {
		return err
	}
	if err = protect(func() error { return start(user, task, accept) }); err == nil {
		err = errors.Join(loop(task, l.listen(task.concurrency)), l.err())
		if closer, ok := user.(io.Closer); ok {
			l.hangUp(io.EOF)
			err = errors.Join(err, protect(closer.Close))
		}
	}
	if err != nil {
		task.ReportError(err)
	}
	return err
}

func start(user any, task *Task, accept protocol.Acceptance) error {
	task.working.Lock() // a goroutine that Init starts must not emit ahead of the pid
	defer task.working.Unlock()
	if err := checkMethods(user, accept.Role); err != nil {
		return err
	}
	if configurer, ok := user.(Configurer); ok {
		task.options = configurer.Options()
	}
	if err := declare(task); err != nil {
		return err
	}
	if initializer, ok := user.(Initializer); ok {
		if err := initializer.Init(task); err != nil {
			return err
		}
	}
	if resumer, ok := optional[Resumer](user, "Position"); ok && task.position != nil {
		if err := resumer.SeekTo(task.position); err != nil {
			return err
		}
	}
	accept.Version, accept.Config = protocol.Version, task.options.Config
	accept.SDK = &protocol.SDK{Release: protocol.Release}
	accept.ManualAck, accept.Concurrent = task.options.ManualAck, task.options.Concurrent
	task.link.write([]byte("\n")) // ends any line that was printed before stdout was reserved
	return task.link.send(protocol.Reply{Pid: json.RawMessage(strconv.Itoa(os.Getpid())), Batch: &accept})
}

// declare lays the configuration that the code declares over the task's, as the worker will.
func declare(task *Task) error {
	var offer protocol.Offer
	if err := task.Conf[protocol.OfferKey].Decode(&offer); err != nil {
		return err
	}
	for key, value := range task.options.Config {
		text, err := appendValue(nil, value)
		if err != nil {
			return fmt.Errorf("configuration %q: %w", key, err)
		}
		if !slices.Contains(offer.Pinned, key) {
			task.Conf[key] = text
		}
	}
	return nil
}
