import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.storm.security.auth.SimpleTransportPlugin;
import org.apache.storm.thrift.TProcessor;
import org.apache.storm.thrift.protocol.TBinaryProtocol;
import org.apache.storm.thrift.server.THsHaServer;
import org.apache.storm.thrift.server.TServer;
import org.apache.storm.thrift.transport.TNonblockingServerSocket;
import org.apache.storm.thrift.transport.TTransportException;

/** Storm's plain Thrift transport, bound to loopback. Storm has no setting for the address. */
public class LoopbackTransport extends SimpleTransportPlugin {
    @Override
    public TServer getServer(TProcessor processor) throws TTransportException {
        var socket = new TNonblockingServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), getPort()));
        return new THsHaServer(new THsHaServer.Args(socket).processor(processor).protocolFactory(new TBinaryProtocol.Factory()));
    }

    @Override
    public int getPort() {
        return type.getPort(topoConf);
    }
}
