package testkit

import (
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Where Debian's zookeeper package puts the server, and the part of Netty that it lacks for TLS.
const (
	debianZooKeeper  = "/usr/share/java/zookeeper.jar"
	debianNettyCodec = "/usr/share/java/netty-codec.jar"
)

// ZooKeeper is a real server on a free loopback port. It grants sessions of 0.5 to 20 seconds.
type ZooKeeper struct {
	// Process is the present life of the server: Kill it, or Signal it to freeze it.
	*Process
	// Addr is the host and Port that it serves.
	Addr string
	Port int

	project *Project
}

// EnsembleJava returns the command line of a JVM for a member of an ensemble, up to the name of the class to run.
func EnsembleJava(tb testing.TB) []string {
	tb.Helper()
	return smallJava(tb, Tool(tb, "ensemble", "lib")+"/*")
}

func smallJava(tb testing.TB, classPath string) []string {
	tb.Helper()
	return []string{Program(tb, "java"), "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", classPath}
}

func zooKeeperClassPath(tb testing.TB) string {
	tb.Helper()
	classPath := os.Getenv("ZOOKEEPER_CLASSPATH")
	if classPath == "" {
		classPath = debianZooKeeper + ":" + debianNettyCodec
		if _, err := os.Stat(debianZooKeeper); err != nil {
			tb.Fatalf("this test needs zookeeper: install Debian's package, or set ZOOKEEPER_CLASSPATH: %v", err)
		}
	}
	return classPath
}

// StartZooKeeper starts a server that lasts until the test ends. ZOOKEEPER_CLASSPATH says where its
// classes are, if not in Debian's place. settings are further lines for its zoo.cfg.
func StartZooKeeper(tb testing.TB, settings ...string) *ZooKeeper {
	tb.Helper()
	z := &ZooKeeper{Port: FreePort(tb), project: NewProject(tb, nil)}
	z.Addr = net.JoinHostPort("127.0.0.1", strconv.Itoa(z.Port))
	if testing.Testing() { // Pings queue behind a slow disk's syncs, which only a benchmark needs.
		settings = append([]string{"forceSync=no"}, settings...)
	}
	z.project.Write("zoo.cfg", fmt.Sprintf("tickTime=250\nmaxSessionTimeout=20000\ndataDir=%s\nclientPort=%d\n"+
		"clientPortAddress=127.0.0.1\nadmin.enableServer=false\nmaxClientCnxns=0\n", z.project.Path("data"), z.Port)+
		strings.Join(settings, "\n"))
	z.Start()
	return z
}

// Start starts a killed server again, with its data, and waits until it serves.
func (z *ZooKeeper) Start() {
	z.project.tb.Helper()
	command := append(smallJava(z.project.tb, zooKeeperClassPath(z.project.tb)), "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg")
	z.Process = z.project.StartProgram(command[0], command[1:]...)
	z.WaitFor("ZooKeeper to serve", func() bool { return strings.Contains(z.Stats(), "Mode:") })
}

// Wipe removes the data of a killed server.
func (z *ZooKeeper) Wipe() {
	Must(z.project.tb, os.RemoveAll(z.project.Path("data")))
}

// Stats returns the server's answer to `srvr`, or "" if it gives none.
func (z *ZooKeeper) Stats() string {
	conn, err := new(net.Dialer).DialContext(z.project.tb.Context(), "tcp", z.Addr)
	if err != nil {
		return ""
	}
	defer conn.Close()
	Must(z.project.tb, conn.SetDeadline(time.Now().Add(time.Second)))
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return ""
	}
	answer, _ := io.ReadAll(conn) // A partial answer is as good as none.
	return string(answer)
}
