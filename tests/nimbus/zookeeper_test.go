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
	m.configure(fmt.Sprint("nimbus.port: ", port), "storm.zookeeper.servers: [127.0.0.1]", fmt.Sprint("storm.zookeeper.port: ", securePort),
		"storm.zookeeper.ssl.enable: true", "storm.zookeeper.ssl.truststore.path: "+keys, "storm.zookeeper.ssl.keystore.path: "+keys,
		"storm.zookeeper.connection.timeout: 600000")

	nimbus := m.Start("nimbus")
	nimbus.WaitForOutput("Nimbus is leading")
	m.wantList()
	nimbus.Interrupt()
	m.Run("nimbus", "-c", "storm.zookeeper.ssl.truststore.path=other.pem").WantStatus(1).WantStderr("unknown authority")
}

func TestARunningTopologyWritesNothingToZooKeeper(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 1, "storm.zookeeper.session.timeout: 20000") // a reconnection would write
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	lastWrite := func() (zxid string) {
		c.ZooKeeper.WaitFor("its statistics", func() bool {
			zxid = regexp.MustCompile(`Zxid: \w+`).FindString(c.ZooKeeper.Stats())
			return zxid != ""
		})
		return zxid
	}
	before := lastWrite()
	enough := len(m.received()) + 100
	testkit.WaitFor(t, "100 records", func() bool { return len(m.received()) >= enough })
	m.status("numbers")
	if after := lastWrite(); after != before {
		t.Errorf("the last write went from %s to %s", before, after)
	}
}
