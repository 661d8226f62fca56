package testkit

import (
	"fmt"
	"testing"
)

// KafkaUser and KafkaPassword log in at [Kafka.SecureAddr]. No output of Rainband may contain the password.
const (
	KafkaUser     = "rainband"
	KafkaPassword = "hunter3-of-the-tests"
)

const kafkaSettings = `process.roles=broker,controller
node.id=1
log.dirs=data
listeners=PLAINTEXT://%[1]s,SASL_SSL://%[2]s,CONTROLLER://%[3]s
controller.quorum.voters=1@%[3]s
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location=%[4]s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[5]s="%[6]s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.enable=false
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=120000
`

// Kafka is a real broker, its own KRaft controller, on free loopback ports.
type Kafka struct {
	// Process is the present life of the broker.
	*Process
	// Addr takes anybody. SecureAddr needs TLS, with the authority in the file CA, and SASL.
	Addr, SecureAddr, CA string

	project *Project
}

// StartKafka starts a broker that lasts until the test ends. That takes seconds, so subtests should share it.
func StartKafka(tb testing.TB) *Kafka {
	tb.Helper()
	address := func() string { return fmt.Sprint("127.0.0.1:", FreePort(tb)) }
	k := &Kafka{Addr: address(), SecureAddr: address(), project: NewProject(tb, nil)}
	k.CA = k.project.WriteCertificate("broker.pem")
	k.project.Write("server.properties", fmt.Sprintf(kafkaSettings, k.Addr, k.SecureAddr, address(), k.CA, KafkaUser, KafkaPassword))
	login := fmt.Sprintf("=[name=%s,password=%s]", KafkaUser, KafkaPassword)
	k.java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "cmFpbmJhbmQtdGVzdGluZw",
		"--add-scram", "SCRAM-SHA-256"+login, "--add-scram", "SCRAM-SHA-512"+login).Wait().WantStatus(0)
	k.start()
	return k
}

// Start starts a killed broker again, with its data, and waits until it serves.
func (k *Kafka) Start() {
	k.project.tb.Helper()
	k.start("--override", "broker.session.timeout.ms=4000") // It has to wait for its last life's session to end.
}

func (k *Kafka) start(flags ...string) {
	k.project.tb.Helper()
	k.Process = k.java(append([]string{"kafka.Kafka", "server.properties"}, flags...)...)
	k.WaitForOutput("Kafka Server started")
}

func (k *Kafka) java(args ...string) *Process {
	tb := k.project.tb
	tb.Helper()
	return k.project.StartProgram(Program(tb, "java"), append([]string{
		"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + k.project.Dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
		"-cp", Tool(tb, "kafka", "lib") + "/*",
	}, args...)...)
}
