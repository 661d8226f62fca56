import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** Emits each line with an id. When all have settled, it writes how many were acked and how many failed. */
class Lines extends BaseRichSpout {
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
