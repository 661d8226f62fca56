// Package formats holds the version of everything that Rainband stores or sends, and the few ways in
// which a version is written down and checked. docs/formats.md gives the rules for raising one.
//
// Data that states no version has version 1.
package formats

import (
	"fmt"

	"rainband/multilang/protocol"
)

// Format is one kind of data, and the version of it that this Rainband writes. It reads that and all below.
type Format struct {
	Name    string
	Version int
}

// All lists the formats.
var All []Format

func declare(name string, version int) Format {
	All = append(All, Format{name, version})
	return Format{name, version}
}

// What is stored.
var (
	Bundle           = declare("bundle", 1)
	Credential       = declare("credential", 1)
	Login            = declare("login", 1)
	ZooKeeperRoot    = declare("ZooKeeper root", 1)
	EmbeddedStore    = declare("embedded store", 1)
	ClusterRecord    = declare("cluster record", 1)
	NimbusFolder     = declare("Nimbus folder", 1)
	SupervisorFolder = declare("supervisor folder", 1)
	WorkerFile       = declare("worker file", 1)
	RunFolder        = declare("run folder", 1)
	StoreSchema      = declare("store schema", 1)
	Window           = declare("window", 1)
	PendingOutput    = declare("pending output", 1)
	DeadLetter       = declare("dead letter", 1)
	FilePosition     = declare("file position", 1)
	KafkaPosition    = declare("Kafka position", 1)
	RedisPosition    = declare("Redis position", 1)
	SpoolPosition    = declare("spool position", 1)
	Spool            = declare("spool", 1)
	FileLedger       = declare("file ledger", 1)
)

// What is sent.
var (
	Transport   = declare("worker transport", 1)
	API         = declare("daemon API", 1)
	DRPC        = declare("DRPC link", 1)
	BatchedGear = declare("batched gear", protocol.Version)
)

// NewerError refuses data of a version that this Rainband does not know. Trying again cannot help.
type NewerError struct {
	// What names the data.
	What   string
	Format Format
	Found  uint64
}

func (e NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer Rainband (%s version %d, and this one knows up to %d); upgrade Rainband",
		e.What, e.Format.Name, e.Found, e.Format.Version)
}

// Check returns a [NewerError] if found is above the format's version. what names the data for the user.
func (f Format) Check(what string, found uint64) error {
	if found > uint64(f.Version) {
		return NewerError{what, f, found}
	}
	return nil
}

// Match is Check for a connection whose two ends must have the same version. who names the other end.
func (f Format) Match(who string, found int) error {
	if found != f.Version {
		return fmt.Errorf("%s speaks version %d of the %s, and not version %d; run the same Rainband on every machine",
			who, found, f.Name, f.Version)
	}
	return nil
}
