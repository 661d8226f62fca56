<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <appenders>
    <File name="out" fileName="${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/worker.log">
      <PatternLayout pattern="%d %c{1} %p %msg%n"/>
    </File>
  </appenders>
  <loggers>
    <root level="info"><appender-ref ref="out"/></root>
  </loggers>
</configuration>
