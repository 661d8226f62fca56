package nimbus_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"regexp"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// selfSigned returns a key and a certificate for 127.0.0.1, as PEM.
func selfSigned(t *testing.T) string {
	must := func(der []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return der
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(nil, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

func TestZooKeeperOverMutualTLS(t *testing.T) {
	t.Parallel()
	port, securePort := testkit.FreePort(t), testkit.FreePort(t)
	m := newMachine(t)
	m.Write("zookeeper.pem", selfSigned(t))
	m.Write("other.pem", selfSigned(t))
	keys := m.Path("zookeeper.pem")
	testkit.StartZooKeeper(t, "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
		fmt.Sprint("secureClientPort=", securePort), "secureClientPortAddress=127.0.0.1",
		"ssl.keyStore.location="+keys, "ssl.trustStore.location="+keys)
	m.configure(append(zooKeeperSettings(&testkit.ZooKeeper{Addr: fmt.Sprint("127.0.0.1:", securePort)}, port),
		"storm.zookeeper.ssl.enable: true", "storm.zookeeper.ssl.truststore.path: "+keys, "storm.zookeeper.ssl.keystore.path: "+keys)...)

	nimbus := m.startNimbus(port, "leading")
	m.wantList()
	nimbus.Interrupt()
	m.Run(append(m.nimbusArgs(port), "-c", "storm.zookeeper.ssl.truststore.path=other.pem", "-c", "storm.zookeeper.connection.timeout=3000")...).
		WantStatus(1).WantStderr("unknown authority")
}

func TestARunningTopologyWritesNothingToZooKeeper(t *testing.T) {
	t.Parallel()
	zooKeeper, port := testkit.StartZooKeeper(t), testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(zooKeeper, port)...)
	patient := []string{"-c", "storm.zookeeper.session.timeout=20000"} // a reconnection would write
	m.startNimbus(port, "leading", patient...)
	m.startSupervisor(2, patient...)
	m.awaitSupervisors(1)
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	lastWrite := func() (zxid string) {
		zooKeeper.WaitFor("its statistics", func() bool {
			zxid = regexp.MustCompile(`Zxid: \w+`).FindString(zooKeeper.Stats())
			return zxid != ""
		})
		return zxid
	}
	before := lastWrite()
	testkit.WaitFor(t, "100 records", func() bool { return len(m.received()) >= 100 })
	m.status("numbers")
	if after := lastWrite(); after != before {
		t.Errorf("the last write went from %s to %s", before, after)
	}
}
