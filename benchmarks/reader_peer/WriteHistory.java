// The event writer is open only to its own package.
package org.apache.hadoop.mapreduce.jobhistory;

import java.io.IOException;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter;
import org.apache.hadoop.yarn.api.records.*;

/**
 * Writes a made-up job with Hadoop's own event writer: FILE JSON|BINARY TASKS.
 *
 * <p>A tenth of the tasks are reducers, one in fifty has a speculative attempt that is killed, and every
 * attempt has the counters and progress splits of a real one.
 */
public class WriteHistory {
  static final int NODES = 500, SLOTS = 4000;
  static final long LAUNCH = 1_700_000_010_000L, WAVE_MILLIS = 40_000;
  static final JobID JOB = new JobID("1700000000000", 1);
  static final ApplicationAttemptId MASTER =
      ApplicationAttemptId.newInstance(ApplicationId.newInstance(1_700_000_000_000L, 1), 1);
  static final EnumSet<TaskCounter> BOTH =
      EnumSet.of(
          TaskCounter.COMBINE_INPUT_RECORDS, TaskCounter.COMBINE_OUTPUT_RECORDS,
          TaskCounter.SPILLED_RECORDS, TaskCounter.FAILED_SHUFFLE, TaskCounter.MERGED_MAP_OUTPUTS,
          TaskCounter.GC_TIME_MILLIS, TaskCounter.CPU_MILLISECONDS, TaskCounter.PHYSICAL_MEMORY_BYTES,
          TaskCounter.VIRTUAL_MEMORY_BYTES, TaskCounter.COMMITTED_HEAP_BYTES);
  static final String[] SHUFFLE_ERRORS = {
    "BAD_ID", "CONNECTION", "IO_ERROR", "WRONG_LENGTH", "WRONG_MAP", "WRONG_REDUCE"
  };

  final Random random = new Random(1);
  final EventWriter writer;
  long containers = 1;

  WriteHistory(EventWriter writer) {
    this.writer = writer;
  }

  public static void main(String[] arguments) throws IOException {
    FileSystem files = FileSystem.getLocal(new Configuration()).getRaw();
    EventWriter writer =
        new EventWriter(files.create(new Path(arguments[0])), EventWriter.WriteMode.valueOf(arguments[1]));
    new WriteHistory(writer).job(Integer.parseInt(arguments[2]));
    writer.close();
  }

  void job(int tasks) throws IOException {
    int reduces = tasks / 10, maps = tasks - reduces;
    writer.write(new AMStartedEvent(MASTER, LAUNCH - 5000, container(), host(0), 8041, 8042, LAUNCH - 9000));
    writer.write(
        new JobSubmittedEvent(
            JOB, "generated", "user", LAUNCH - 9000, "job.xml", Collections.emptyMap(), "default"));
    writer.write(new JobInitedEvent(JOB, LAUNCH, maps, reduces, "INITED", false));
    long finish = stage(TaskType.REDUCE, reduces, stage(TaskType.MAP, maps, LAUNCH));
    Counters map = counters(TaskType.MAP), reduce = counters(TaskType.REDUCE);
    writer.write(new JobFinishedEvent(JOB, finish, maps, reduces, 0, 0, 0, 0, map, reduce, map));
  }

  long stage(TaskType type, int tasks, long start) throws IOException {
    for (int number = 0; number < tasks; number++) {
      String splits = type == TaskType.MAP ? anyHost() + "," + anyHost() + "," + anyHost() : "";
      writer.write(new TaskStartedEvent(new TaskID(JOB, type, number), LAUNCH, type, splits));
    }
    for (int number = 0; number < tasks; number++) {
      task(new TaskID(JOB, type, number), start + number / SLOTS * WAVE_MILLIS + random.nextInt(3000));
    }
    return start + (tasks / SLOTS + 1) * WAVE_MILLIS;
  }

  void task(TaskID task, long start) throws IOException {
    TaskType type = task.getTaskType();
    TaskAttemptID attempt = new TaskAttemptID(task, 0);
    String host = anyHost();
    long end = start + 25_000 + random.nextInt(10_000);
    Counters counters = counters(type);
    started(attempt, start, host);
    writer.write(
        type == TaskType.MAP
            ? new MapAttemptFinishedEvent(
                attempt, type, "SUCCEEDED", end - 3000, end, host, 8041, "/default-rack", "map > sort",
                counters, splits())
            : new ReduceAttemptFinishedEvent(
                attempt, type, "SUCCEEDED", end - 9000, end - 8000, end, host, 8041, "/default-rack",
                "reduce > reduce", counters, splits()));
    if (task.getId() % 50 == 49) {
      TaskAttemptID copy = new TaskAttemptID(task, 1);
      String other = anyHost();
      started(copy, end - 10_000, other);
      writer.write(
          new TaskAttemptUnsuccessfulCompletionEvent(
              copy, type, "KILLED", end, other, 8041, "/default-rack",
              "Speculation: " + attempt + " succeeded first!", counters(type), splits(), end - 10_000));
    }
    writer.write(new TaskFinishedEvent(task, attempt, end, type, "SUCCEEDED", counters));
  }

  void started(TaskAttemptID attempt, long start, String host) throws IOException {
    writer.write(
        new TaskAttemptStartedEvent(
            attempt, attempt.getTaskType(), start, host, 8042, 13562, container(), "NODE_LOCAL", "VIRGIN"));
  }

  Counters counters(TaskType type) {
    Counters counters = new Counters();
    for (String scheme : new String[] {"file", "hdfs"}) {
      for (FileSystemCounter name : EnumSet.range(FileSystemCounter.BYTES_READ, FileSystemCounter.WRITE_OPS)) {
        counters.findCounter(scheme, name).setValue(name.name().endsWith("OPS") ? random.nextInt(5) : amount());
      }
    }
    for (TaskCounter name : TaskCounter.values()) {
      boolean ofMap = name.name().startsWith("MAP_") || name == TaskCounter.SPLIT_RAW_BYTES;
      boolean ofReduce = name.name().startsWith("REDUCE_") || name == TaskCounter.SHUFFLED_MAPS;
      if (BOTH.contains(name) || (type == TaskType.MAP ? ofMap : ofReduce) && !name.name().contains("SKIP")) {
        counters.findCounter(name).setValue(amount());
      }
    }
    if (type == TaskType.MAP) {
      counters.findCounter(FileInputFormatCounter.BYTES_READ).setValue(amount());
    } else {
      counters.findCounter(FileOutputFormatCounter.BYTES_WRITTEN).setValue(amount());
      for (String name : SHUFFLE_ERRORS) {
        counters.findCounter("Shuffle Errors", name).setValue(0);
      }
    }
    return counters;
  }

  int[][] splits() {
    int[][] splits = new int[4][];
    for (int row = 0; row < splits.length; row++) {
      splits[row] = random.ints(12, 0, row < 2 ? 5000 : 2_000_000).toArray();
    }
    return splits;
  }

  long amount() {
    return random.nextInt(1 << 27);
  }

  ContainerId container() {
    return ContainerId.newContainerId(MASTER, containers++);
  }

  String anyHost() {
    return host(random.nextInt(NODES));
  }

  static String host(int number) {
    return "worker-" + number + ".cluster.example.com";
  }
}
