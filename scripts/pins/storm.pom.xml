<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of a real Apache Storm, for the benchmarks. Each profile fills the folder of its name. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rainband</groupId>
  <artifactId>storm-home</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-client</artifactId>
      <version>${storm.version}</version>
    </dependency>
  </dependencies>
  <profiles>
    <profile>
      <id>lib-worker</id>
    </profile>
    <profile>
      <id>lib</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.storm</groupId>
          <artifactId>storm-server</artifactId>
          <version>${storm.version}</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
