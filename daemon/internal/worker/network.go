package worker

// Network carries frames between the workers of a topology. A peer is named by an opaque string.
// Between a PeerUp and the next PeerDown, the frames of each lane arrive whole and in order.
type Network interface {
	// Send queues a frame and takes ownership of it. It never blocks, since credit bounds what is
	// sent. An urgent frame overtakes queued ones that are not. Frames for a peer that is down are dropped.
	Send(peer string, frame []byte, urgent bool)
}

// Receiver is the worker's side of a [Network]. Calls about one peer must not overlap. None blocks for long.
type Receiver interface {
	// PeerUp says that frames now flow both ways. No frame from before the last PeerDown follows it.
	PeerUp(peer string)
	// PeerDown says that frames may have been lost. The peer gets a PeerDown for us too, or has died.
	PeerDown(peer string)
	// Receive hands over a frame and its memory. On an error the network drops the connection.
	Receive(peer string, frame []byte) error
}
