package host

import (
	"context"
	"fmt"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// boltGear is the half of a bolt that differs between the gears.
type boltGear interface {
	Process(call component.CallID, batch component.Batch) error
	Tick(call component.CallID) error
	Finish(call component.CallID) error
}

type bolt struct {
	boltGear
	argv  []string
	child *child
}

// NewBolt returns a bolt that runs argv when it is opened.
func NewBolt(argv []string) component.Bolt { return &bolt{argv: argv} }

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	child, accepted, err := startChild(ctx, b.argv, protocol.RoleBolt, task, out)
	if err != nil {
		return component.BoltTraits{}, err
	}
	if accepted == nil {
		gear := newClassicBolt(child, out)
		if err := gear.awaitInitialisation(); err != nil {
			return component.BoltTraits{}, child.abandon(err)
		}
		b.child, b.boltGear = child, gear
		child.stdout.ReadCloser = child.process.PollStdout()
		child.serve(gear.handle, gear.flush)
		return component.BoltTraits{ManualAck: true, Pipelined: true}, nil
	}
	gear := &batchedBolt{child: child, out: out, flat: accepted.Flat}
	b.child, b.boltGear = child, gear
	child.serve(gear.handle, out.Flush)
	return component.BoltTraits{
		Config: accepted.Config, Finish: accepted.Finish, ManualAck: accepted.ManualAck,
		Pipelined: true, Concurrent: accepted.Concurrent,
		State: accepted.State, Expired: accepted.Expired, Windows: accepted.Window,
	}, nil
}

func (b *bolt) Close() error { return b.child.close() }

// SetState and ForgetState implement [component.StateHolder].
func (b *bolt) SetState(entries component.Tuples) error { return b.sendState("state", &entries) }
func (b *bolt) ForgetState(keys component.Tuples) error { return b.sendState("forget", &keys) }

func (b *bolt) sendState(command string, tuples *component.Tuples) error {
	if tuples.Len() > 0 {
		b.child.writer.send(fmt.Appendf(nil, `{"command":"%s","tuples":[%s]}%s`, command, tuples.Joined(), protocol.Terminator))
	}
	return nil
}
