import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.storm.StormSubmitter;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.Utils;

/** Submits the word count to Apache Storm. Arguments: the text, the number of split tasks, and a file for the outcome. */
public class WordCount {
    public static void main(String[] args) throws Exception {
        var builder = new TopologyBuilder();
        builder.setSpout("lines", new Lines(args[0], args[2]));
        builder.setBolt("split", new Python("split.py"), Integer.parseInt(args[1])).shuffleGrouping("lines");
        builder.setBolt("count", new Python("count.py")).fieldsGrouping("split", new Fields("word"));
        StormSubmitter.submitTopology("wordcount", Utils.findAndReadConfigFile("tuning.yaml"), builder.createTopology());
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

    /** Emits each line with an id. When all have settled, it writes how many were acked and how many failed. */
    static class Lines extends BaseRichSpout {
        private final String text;
        private final String outcome;
        private transient BufferedReader reader;
        private transient SpoutOutputCollector collector;
        private long emitted;
        private long acked;
        private long failed;
        private boolean reported;

        Lines(String text, String outcome) {
            this.text = text;
            this.outcome = outcome;
        }

        @Override
        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
            try {
                reader = Files.newBufferedReader(Path.of(text));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void nextTuple() {
            try {
                String line = reader.readLine();
                if (line != null) {
                    collector.emit(new Values(line), emitted++);
                } else if (acked + failed == emitted && !reported) {
                    Files.writeString(Path.of(outcome), acked + " acked, " + failed + " failed");
                    reported = true;
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void ack(Object id) {
            acked++;
        }

        @Override
        public void fail(Object id) {
            failed++;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("line"));
        }
    }
}
