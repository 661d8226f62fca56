<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <appenders>
    <Console name="out"><PatternLayout pattern="%d %c{1} %p %msg%n"/></Console>
  </appenders>
  <loggers>
    <root level="info"><appender-ref ref="out"/></root>
  </loggers>
</configuration>
