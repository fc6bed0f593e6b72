<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.counterfoil</groupId>
    <artifactId>counterfoil-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>counterfoil-android</artifactId>
  <name>Counterfoil for Android</name>
  <description>The Counterfoil outbox beside Room, uploaded by WorkManager.</description>

  <properties>
    <!-- These versions are the least that an app needs, so raise them only for a reason. -->
    <room.version>2.6.1</room.version>
    <work.version>2.9.1</work.version>
    <!-- Robolectric's builds of API 24 and 34. -->
    <android.oldest>7.0.0_r1-robolectric-r1</android.oldest>
    <android.current>14-robolectric-10818077</android.current>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.counterfoil</groupId>
      <artifactId>counterfoil-outbox</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-stdlib</artifactId>
      <version>${kotlin.version}</version>
    </dependency>
    <dependency>
      <groupId>androidx.room</groupId>
      <artifactId>room-runtime</artifactId>
      <version>${room.version}</version>
      <type>aar</type>
    </dependency>
    <dependency>
      <groupId>androidx.work</groupId>
      <artifactId>work-runtime</artifactId>
      <version>${work.version}</version>
      <type>aar</type>
    </dependency>
    <!-- The library is compiled against the oldest Android that it supports, so it can call nothing newer. -->
    <dependency>
      <groupId>org.robolectric</groupId>
      <artifactId>android-all</artifactId>
      <version>${android.oldest}</version>
      <scope>provided</scope>
    </dependency>

    <dependency>
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-test-junit</artifactId>
      <version>${kotlin.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.robolectric</groupId>
      <artifactId>robolectric</artifactId>
      <version>4.16.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>androidx.room</groupId>
      <artifactId>room-ktx</artifactId>
      <version>${room.version}</version>
      <type>aar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>androidx.work</groupId>
      <artifactId>work-testing</artifactId>
      <version>${work.version}</version>
      <type>aar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>androidx</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeTypes>aar</includeTypes>
              <outputDirectory>${project.build.directory}/aars</outputDirectory>
            </configuration>
          </execution>
          <!-- Robolectric would otherwise download these by itself, past Maven's settings. -->
          <execution>
            <id>android-for-the-tests</id>
            <phase>process-test-classes</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <skip>${maven.test.skip}</skip>
              <artifactItems>
                <item>
                  <groupId>org.robolectric</groupId>
                  <artifactId>android-all-instrumented</artifactId>
                  <version>${android.oldest}-i7</version>
                </item>
                <item>
                  <groupId>org.robolectric</groupId>
                  <artifactId>android-all-instrumented</artifactId>
                  <version>${android.current}-i7</version>
                </item>
              </artifactItems>
              <outputDirectory>${project.build.directory}/android</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- Maven cannot put an AAR on the class path, so its classes go beside ours. The jar leaves them out again. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <dependencies>
          <dependency>
            <groupId>ant-contrib</groupId>
            <artifactId>ant-contrib</artifactId>
            <version>1.0b3</version>
            <exclusions>
              <exclusion>
                <groupId>ant</groupId>
                <artifactId>ant</artifactId>
              </exclusion>
            </exclusions>
          </dependency>
        </dependencies>
        <executions>
          <execution>
            <phase>process-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <taskdef resource="net/sf/antcontrib/antlib.xml"/>
                <for param="aar">
                  <fileset dir="${project.build.directory}/aars" includes="*.aar"/>
                  <sequential>
                    <unzip src="@{aar}" dest="@{aar}.d"/>
                    <unzip src="@{aar}.d/classes.jar" dest="${project.build.outputDirectory}"/>
                  </sequential>
                </for>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <includes>
            <include>io/github/counterfoil/**</include>
            <include>META-INF/counterfoil*/**</include>
          </includes>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.jetbrains.kotlin</groupId>
        <artifactId>kotlin-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>tests</id>
            <configuration>
              <sourceDirs combine.children="append">
                <dir>src/test/java</dir>
                <!-- `make check-android` puts the examples of the docs here. -->
                <dir>${project.build.directory}/examples</dir>
              </sourceDirs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- AndroidX's classes name annotations that are not on the class path. -->
          <compilerArgs>
            <arg>-Xlint:all,-options,-path,-processing,-classfile</arg>
          </compilerArgs>
          <annotationProcessorPaths>
            <path>
              <groupId>androidx.room</groupId>
              <artifactId>room-compiler</artifactId>
              <version>${room.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m --add-opens=java.base/java.io=ALL-UNNAMED</argLine>
          <!-- Robolectric's own classes name newer Android classes, even when it runs API 24. -->
          <additionalClasspathElements>
            <element>${project.build.directory}/android/android-all-instrumented-${android.current}-i7.jar</element>
          </additionalClasspathElements>
          <systemPropertyVariables>
            <robolectric.offline>true</robolectric.offline>
            <robolectric.dependency.dir>${project.build.directory}/android</robolectric.dependency.dir>
            <counterfoil.command>${project.basedir}/../../bin/counterfoil</counterfoil.command>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Google publishes AndroidX here. The Makefile adds it unless Maven's own repositories have AndroidX, as a company's mirror may. -->
    <profile>
      <id>google</id>
      <repositories>
        <repository>
          <id>google</id>
          <url>https://maven.google.com</url>
        </repository>
      </repositories>
    </profile>
  </profiles>
</project>
