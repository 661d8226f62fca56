package nimbus_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rainband/tests/testkit"
)

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestOnlyTheClustersCredentialGetsIn(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	address := fmt.Sprint("127.0.0.1:", port)
	server := newMachine(t, fmt.Sprint("nimbus.thrift.port: ", port))
	server.startDev()
	laptop := newMachine(t, fmt.Sprint("nimbus.port: ", testkit.FreePort(t)))
	laptop.Run("list").WantStatus(1).WantStderr("no cluster credential", "credential.pem")

	laptop.startDev().Interrupt()
	laptop.Run("list").WantStatus(1).WantStderr("cannot reach Nimbus", "connection refused", "rainband dev")
	laptop.Run("login", address).WantStatus(1).WantStderr("wrong cluster credential")
	laptop.deploy("submit", "first", "-c", "nimbus.seeds="+address).WantStatus(1).WantStderr("wrong cluster credential")
	laptop.Run("list").WantStatus(1).WantStderr("cannot reach Nimbus")

	own := filepath.Join(laptop.Home, ".rainband", "credential.pem")
	before := readIfThere(own)
	laptop.MustRun("login", address, "--credential", filepath.Join(server.Home, ".rainband", "credential.pem"))
	laptop.wantList()
	laptop.Run("status", ".").WantStatus(1).WantStderr(`there is no topology named "."`)
	laptop.MustRun("login", "--forget")
	laptop.Run("list").WantStatus(1).WantStderr("cannot reach Nimbus")
	if readIfThere(own) != before {
		t.Error("the login replaced the machine's own credential")
	}
}

func TestNimbusSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0)
	nowhere := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	for want, settings := range map[string][]string{
		"address already in use":                 {fmt.Sprint("nimbus.port=", c.Nimbus.Port)},
		c.Nimbus.Dir():                           {"storm.local.dir=" + filepath.Dir(c.Nimbus.Dir())},
		"no answer from ZooKeeper at " + nowhere: {"storm.zookeeper.servers=" + nowhere, "storm.zookeeper.connection.timeout=100"},
		"another credential":                     {"rainband.credential.file=" + filepath.Join(m.Home, "other.pem")},
		"must be a path":                         {"storm.zookeeper.root=/"},
	} {
		args := []string{"nimbus", "-c", fmt.Sprint("nimbus.port=", testkit.FreePort(t))}
		for _, setting := range settings {
			args = append(args, "-c", setting)
		}
		m.Run(args...).WantStatus(1).WantStderr(want)
	}
	if readIfThere(filepath.Join(m.Home, "other.pem")) != "" {
		t.Error("a Nimbus that could not join left a credential behind")
	}
	m.wantList()

	c.ZooKeeper.Kill()
	m.deploy("submit", "first").WantStatus(1).WantStderr("cannot reach ZooKeeper")
	c.ZooKeeper.Start()
	testkit.WaitFor(t, "Nimbus to lead again", func() bool { return m.Run("list").Status == 0 })
	m.wantList()
}

func TestABundleThatCannotBeKeptChangesNothing(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0)
	c.Nimbus.Kill()
	// A limit on file size makes writes fail as a full disk does.
	c.Nimbus.Machine.StartProgram("sh", "-c", `ulimit -f 1024 && exec "$0" nimbus`, testkit.Binary(t)).WaitForOutput("Nimbus is leading")

	packed := filepath.Join(m.out, "numbers.rbundle")
	m.MustRun("bundle", "--var", "out="+m.out, "-o", packed)
	if err := os.Truncate(packed, int64(len(readIfThere(packed))-20)); err != nil {
		t.Fatal(err)
	}
	m.deploy("submit", "first", packed).WantStatus(2).WantStderr("corrupt bundle")
	m.Write("large.bin", noise(8<<20))
	m.deploy("submit", "first").WantStatus(1).WantStderr("cannot store the bundle", "file too large")
	if left := append(filesIn(c.Nimbus, "inbox"), filesIn(c.Nimbus, "stormdist")...); len(left) > 0 {
		t.Errorf("these files were left: %v", left)
	}

	m.Write("large.bin", "")
	m.deploy("submit", "first", "-c", "topology.min.replication.count=2").WantStatus(1).WantStderr("only 1 of the 1 live Nimbuses")
	m.Write("topology.yaml", m.Read("topology.yaml")+fmt.Sprintf("    config: {table: \"x%x\"}\n", noise(210_000)))
	m.deploy("submit", "first").WantStatus(1).WantStderr("the limit is 200 kB")
	m.wantList()
}
