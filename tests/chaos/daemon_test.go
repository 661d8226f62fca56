package chaos

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"rainband/tests/testkit"
)

// daemon is a ZooKeeper server, a Nimbus or a supervisor, through all its lives.
type daemon struct {
	// Process is its present life.
	*testkit.Process
	kind    string
	host    *host
	command []string
	// address is where it serves.
	address string
	lives   []*testkit.Process
	started time.Time
	// struck says that a fault has it, so that no other takes it and it is not restarted.
	struck bool
}

func (d *daemon) String() string { return d.kind + " on " + d.host.name }

func (d *daemon) start() {
	command := slices.Concat(d.host.enter, d.command)
	d.Process, d.started = d.host.StartProgram(command[0], command[1:]...), time.Now()
	d.lives = append(d.lives, d.Process)
}

func (d *daemon) kill() (heal func()) {
	d.struck = true
	d.Kill()
	return func() {
		d.struck = false
		d.start()
	}
}

func (d *daemon) freeze() (heal func()) {
	d.struck = true
	d.Signal(syscall.SIGSTOP)
	return func() {
		d.struck = false
		d.Signal(syscall.SIGCONT)
	}
}

// log returns what all its lives have printed.
func (d *daemon) log() string {
	var all strings.Builder
	for _, life := range d.lives {
		all.WriteString("--- started\n" + life.Stdout() + life.Stderr())
	}
	return all.String()
}

// leads says whether a Nimbus's last word was that it leads.
func (d *daemon) leads() bool {
	log := d.Stderr()
	return strings.LastIndex(log, "Nimbus is leading") > strings.LastIndex(log, "Nimbus is standing by")
}

// node returns the path of the ephemeral node of a Nimbus or supervisor.
func (d *daemon) node() string {
	id, err := os.ReadFile(filepath.Join(d.host.disk.path, d.kind, "id"))
	testkit.Must(d.host.t, err)
	return map[string]string{"nimbus": "/nimbuses/", "supervisor": "/supervisors/"}[d.kind] + strings.TrimSpace(string(id))
}

// ask returns a ZooKeeper server's answer to a four-letter word, or "" if it gives no whole one soon.
func (d *daemon) ask(word string, patience time.Duration) string {
	conn, err := net.DialTimeout("tcp", d.address, patience)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, word) // The read fails too.
	answer, err := io.ReadAll(conn)
	if err != nil {
		return ""
	}
	return string(answer)
}
