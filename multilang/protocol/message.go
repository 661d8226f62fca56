// Package protocol is the wire between a worker and a child process, in both gears: the framing and
// the messages. docs/protocol.md specifies it.
package protocol

import "encoding/json"

// Version is the version of the batched gear.
const Version = 1

// OfferKey is the key of the handshake's conf that holds an [Offer].
const OfferKey = "rainband.batch"

// ComponentEnv is set in the environment of a child that is to speak the protocol.
const ComponentEnv = "RAINBAND_COMPONENT"

// Terminator follows each message.
const Terminator = "\nend\n"

// The roles of a child.
const (
	RoleSpout = "spout"
	RoleBolt  = "bolt"
)

// Handshake is the host's first message.
type Handshake struct {
	Conf    map[string]any `json:"conf"`
	PidDir  string         `json:"pidDir"`
	Context Context        `json:"context"`
}

// Context tells a child its place in the topology, under Storm's names.
type Context struct {
	TaskID       int                            `json:"taskid"`
	ComponentID  string                         `json:"componentid"`
	Components   map[int]string                 `json:"task->component"`
	Streams      []string                       `json:"streams"`
	OutputFields map[string][]string            `json:"stream->outputfields"`
	Targets      map[string]map[string]Grouping `json:"stream->target->grouping"`
	Sources      map[string]map[string]Grouping `json:"source->stream->grouping"`
	SourceFields map[string]map[string][]string `json:"source->stream->fields"`
}

// Grouping is a grouping as Storm describes it.
type Grouping struct {
	Type   string   `json:"type"`
	Fields []string `json:"fields,omitzero"`
}

// Offer is the host's offer of the batched gear.
type Offer struct {
	Version     int             `json:"version"`
	Role        string          `json:"role"`
	Concurrency int             `json:"concurrency"`
	ProgressMS  int             `json:"progress_ms"`
	Pinned      []string        `json:"pinned"`
	State       bool            `json:"state,omitempty"`
	Window      bool            `json:"window,omitempty"`
	Position    json.RawMessage `json:"position,omitempty"`
}

// Acceptance is a child's acceptance of the batched gear.
type Acceptance struct {
	Version    int            `json:"version"`
	Role       string         `json:"role"`
	SDK        *SDK           `json:"sdk,omitempty"`
	Config     map[string]any `json:"config,omitempty"`
	Concurrent bool           `json:"concurrent,omitempty"`
	Finish     bool           `json:"finish,omitempty"`
	ManualAck  bool           `json:"manual_ack,omitempty"`
	Flat       bool           `json:"flat,omitempty"`
	Ack        bool           `json:"ack,omitempty"`
	Fail       bool           `json:"fail,omitempty"`
	State      bool           `json:"state,omitempty"`
	Expired    bool           `json:"expired,omitempty"`
	Window     bool           `json:"window,omitempty"`
	Resumable  bool           `json:"resumable,omitempty"`
}

// Reply is any message from a child, in either gear, without its tuples.
type Reply struct {
	Command string `json:"command,omitempty"`

	Pid   json.RawMessage `json:"pid,omitempty"`
	Batch *Acceptance     `json:"batch,omitempty"`

	Stream      string `json:"stream,omitempty"`
	Task        int    `json:"task,omitempty"`
	NeedTaskIDs *bool  `json:"need_task_ids,omitempty"`
	First       uint64 `json:"first,omitempty"`
	Counts      []int  `json:"counts,omitempty"`
	// Anchors is a list of ids or, in the classic gear, perhaps one bare id.
	Anchors json.RawMessage `json:"anchors,omitempty"`
	// ID is the classic gear's; IDs is the batched gear's.
	ID  json.RawMessage   `json:"id,omitempty"`
	IDs []json.RawMessage `json:"ids,omitempty"`

	Call     uint64          `json:"call,omitempty"`
	Count    int             `json:"count,omitempty"`
	End      bool            `json:"end,omitempty"`
	Error    string          `json:"error,omitempty"`
	Secs     float64         `json:"secs,omitempty"`
	Position json.RawMessage `json:"position,omitempty"`

	// Msg and Level are loosely typed because Storm's libraries pass on whatever the user gave them.
	Msg    any    `json:"msg,omitempty"`
	Level  any    `json:"level,omitempty"`
	Name   string `json:"name,omitempty"`
	Kind   string `json:"kind,omitempty"`
	Params any    `json:"params,omitempty"`
}
