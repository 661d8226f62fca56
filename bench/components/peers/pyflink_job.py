"""The job on PyFlink's DataStream API. The argument is the execution mode: process or thread."""

import sys

import job
from pyflink.common import Configuration, Types, WatermarkStrategy
from pyflink.datastream import DataStream, KeyedProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSource, StreamFormat

LOOPBACK = "127.0.0.1"


class Count(KeyedProcessFunction):
    """Counts in a dictionary, as the other contestants do, which is cheaper than Flink's keyed state."""

    def open(self, runtime_context: object) -> None:
        self.count = job.counter()

    def process_element(self, value: str, ctx: object) -> None:
        self.count(value)


def environment(mode: str) -> StreamExecutionEnvironment:
    options = {
        "python.execution-mode": mode,
        "python.executable": sys.executable,
        "python.metric.enabled": "false",
        "python.fn-execution.bundle.size": job.settings["in_flight"],
        "pipeline.object-reuse": "true",
        "parallelism.default": 1,
        "jobmanager.bind-host": LOOPBACK,
        "taskmanager.bind-host": LOOPBACK,
        "rest.bind-address": LOOPBACK,
    }
    if job.settings["port"]:
        options |= {"python.fn-execution.bundle.time": 5, "execution.buffer-timeout.interval": "1ms"}
    config = Configuration()
    for key, value in options.items():
        config.set_string(key, str(value))
    return StreamExecutionEnvironment.get_execution_environment(config)


def source(env: StreamExecutionEnvironment) -> DataStream:
    if job.settings["port"]:  # Only the Java API has the socket source.
        return DataStream(env._j_stream_execution_environment.socketTextStream(LOOPBACK, job.settings["port"]))
    lines = FileSource.for_record_stream_format(StreamFormat.text_line_format(), job.settings["input"]).build()
    return env.from_source(lines, WatermarkStrategy.no_watermarks(), "lines")


def by_value(stream: DataStream) -> DataStream:
    return stream.key_by(lambda value: value, Types.STRING())


env = environment(sys.argv[1])
stream = source(env)
for step in job.settings["steps"]:
    if step["keyed"]:
        stream = by_value(stream)
    stream = stream.flat_map(job.FUNCTIONS[step["function"]], Types.STRING()).set_parallelism(step["tasks"])
by_value(stream).process(Count(), Types.STRING())
env.execute()
