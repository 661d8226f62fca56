import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import org.apache.storm.StormSubmitter;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.shade.net.minidev.json.JSONValue;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.NimbusClient;
import org.apache.storm.utils.Utils;

/**
 * Submits a chain of bolts, and kills it once a file appears. Arguments: that file, a text or a port to read, a file for the
 * outcome, and for each bolt "TASKS KEYED PROGRAM…". A program is a Python script with its arguments, "Split", or "Count"
 * and the path of meter.json.
 */
public class Job {
    public static void main(String[] args) throws Exception {
        var builder = new TopologyBuilder();
        boolean port = args[1].matches("\\d+");
        builder.setSpout("step2", port ? new Feed(Integer.parseInt(args[1])) : new Lines(args[1], args[2]));
        for (int i = 3; i < args.length; i++) {
            String[] step = args[i].split(" ", 4);
            String name = "step" + i;
            int tasks = Integer.parseInt(step[0]);
            BoltDeclarer bolt = switch (step[2]) {
                case "Split" -> builder.setBolt(name, new Split(), tasks);
                case "Count" -> builder.setBolt(name, new Count(step[3]), tasks);
                default -> builder.setBolt(name, new Python(args[i].split(" ", 3)[2]), tasks);
            };
            if (Boolean.parseBoolean(step[1])) {
                bolt.fieldsGrouping("step" + (i - 1), new Fields(i == 3 ? "line" : "word"));
            } else {
                bolt.shuffleGrouping("step" + (i - 1));
            }
        }
        String name = "job" + ProcessHandle.current().pid();
        StormSubmitter.submitTopology(name, Utils.findAndReadConfigFile("tuning.yaml"), builder.createTopology());
        while (!Files.exists(Path.of(args[0]))) {
            Thread.sleep(100);
        }
        var atOnce = new KillOptions();
        atOnce.set_wait_secs(0);
        try (var nimbus = NimbusClient.getConfiguredClient(Utils.readStormConfig())) {
            nimbus.getClient().killTopologyWithOpts(name, atOnce);
        }
    }

    static class Python extends ShellBolt implements IRichBolt {
        Python(String script) {
            super(("python3 " + script).split(" "));
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("word"));
        }

        @Override
        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }

    static class Split extends BaseBasicBolt {
        @Override
        public void execute(Tuple tuple, BasicOutputCollector collector) {
            for (var words = new StringTokenizer(tuple.getString(0)); words.hasMoreTokens();) {
                collector.emit(new Values(words.nextToken()));
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("word"));
        }
    }

    /** Counts and reports as components/meter.py does. */
    static class Count extends BaseBasicBolt {
        private final String report;
        private final long[] marks;
        private final Map<String, Integer> counts = new HashMap<>();
        private final List<Long> nanos = new ArrayList<>();
        private long seen;

        Count(String path) throws IOException {
            var settings = (Map<?, ?>) JSONValue.parse(Files.readString(Path.of(path)));
            report = (String) settings.get("report");
            marks = ((List<?>) settings.get("marks")).stream().mapToLong(mark -> ((Number) mark).longValue()).toArray();
        }

        @Override
        public void execute(Tuple tuple, BasicOutputCollector collector) {
            counts.merge(tuple.getString(0), 1, Integer::sum);
            if (++seen != marks[nanos.size()]) {
                return;
            }
            nanos.add(ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
            if (nanos.size() == marks.length) {
                try {
                    Files.writeString(Path.of(report), JSONValue.toJSONString(Map.of("nanos", nanos, "counts", counts)));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}
    }

    /** Emits, with an id, each line that comes from a loopback port. */
    static class Feed extends BaseRichSpout {
        private final int port;
        private transient BufferedReader reader;
        private transient SpoutOutputCollector collector;
        private long emitted;

        Feed(int port) {
            this.port = port;
        }

        @Override
        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
            try {
                var socket = new Socket(InetAddress.getLoopbackAddress(), port);
                reader = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void nextTuple() {
            try {
                if (reader.ready()) {
                    collector.emit(new Values(reader.readLine()), emitted++);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("line"));
        }
    }
}
