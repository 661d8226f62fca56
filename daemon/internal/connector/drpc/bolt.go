package drpc

import (
	"context"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/drpc"
	"rainband/multilang/component"
)

const syncTimeout = 10 * time.Second

type bolt struct {
	connector.Sink
	dial      drpc.Dialer
	ctx       context.Context
	addresses []string
	conns     []*drpc.Conn // made when first needed
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (traits component.BoltTraits, err error) {
	b.ctx, b.Task, b.Out = ctx, task, out
	b.addresses, err = servers(task, b.dial)
	b.conns = make([]*drpc.Conn, len(b.addresses))
	return traits, err
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	results := make([][]drpc.Message, len(b.addresses))
	for i, tuple := range batch.IDs() {
		values := batch.Tuples.At(i).Values(nil)
		server, id, err := parseRequest(values[0], len(b.addresses))
		if err != nil {
			b.Out.Fail(err, tuple)
			continue
		}
		result, isString := component.Unquote(values[1])
		if !isString {
			result = values[1]
		}
		results[server] = append(results[server], drpc.Message{Kind: drpc.Result, ID: id, Text: string(result)})
	}
	for server, messages := range results {
		// The first try may only find that the broker has restarted. If the second fails too, the
		// broker is gone, and so are its callers.
		if len(messages) > 0 && b.deliver(server, messages) != nil {
			if err := b.deliver(server, messages); err != nil {
				b.Out.Error(err)
			}
		}
	}
	return b.Done(call)
}

// deliver returns once the broker has the results, so that no ack can overtake them.
func (b *bolt) deliver(server int, messages []drpc.Message) (err error) {
	if b.conns[server] == nil {
		if b.conns[server], err = drpc.Connect(b.ctx, b.dial, b.addresses[server], ""); err != nil {
			return err
		}
	}
	conn := b.conns[server]
	defer context.AfterFunc(b.ctx, conn.Close)()
	if err = conn.Send(append(messages, drpc.Message{Kind: drpc.Sync})...); err == nil {
		_, err = conn.ReceiveWithin(syncTimeout)
	}
	if err != nil {
		conn.Close()
		b.conns[server] = nil
	}
	return err
}

func (b *bolt) Close() error {
	for _, conn := range b.conns {
		if conn != nil {
			conn.Close()
		}
	}
	return nil
}
