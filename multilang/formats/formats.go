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

func declare(format Format) Format {
	All = append(All, format)
	return format
}

// What is stored.
var (
	Bundle           = declare(Format{"bundle", 1})
	Credential       = declare(Format{"credential", 1})
	Login            = declare(Format{"login", 1})
	ZooKeeperRoot    = declare(Format{"ZooKeeper root", 1})
	EmbeddedStore    = declare(Format{"embedded store", 1})
	ClusterRecord    = declare(Format{"cluster record", 1})
	NimbusFolder     = declare(Format{"Nimbus folder", 1})
	SupervisorFolder = declare(Format{"supervisor folder", 1})
	WorkerFile       = declare(Format{"worker file", 1})
	RunFolder        = declare(Format{"run folder", 1})
	StoreSchema      = declare(Format{"store schema", 1})
	Window           = declare(Format{"window", 1})
	PendingOutput    = declare(Format{"pending output", 1})
	DeadLetter       = declare(Format{"dead letter", 1})
	FilePosition     = declare(Format{"file position", 1})
	KafkaPosition    = declare(Format{"Kafka position", 1})
	RedisPosition    = declare(Format{"Redis position", 1})
	SpoolPosition    = declare(Format{"spool position", 1})
	Spool            = declare(Format{"spool", 1})
	FileLedger       = declare(Format{"file ledger", 1})
)

// What is sent.
var (
	Transport   = declare(Format{"worker transport", 1})
	API         = declare(Format{"daemon API", 1})
	DRPC        = declare(Format{"DRPC link", 1})
	BatchedGear = declare(Format{"batched gear", protocol.Version})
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
