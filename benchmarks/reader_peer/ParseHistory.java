import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser;

/** Reads a history with Hadoop's own parser, and prints totals that the other reader must match. */
public class ParseHistory {
  public static void main(String[] arguments) throws Exception {
    FileSystem files = FileSystem.getLocal(new Configuration()).getRaw();
    JobHistoryParser parser = new JobHistoryParser(files, arguments[0]);
    JobHistoryParser.JobInfo job = parser.parse();
    if (parser.getParseException() != null) {
      throw parser.getParseException();
    }
    long tasks = 0, millis = 0, spilled = 0;
    for (JobHistoryParser.TaskInfo task : job.getAllTasks().values()) {
      for (JobHistoryParser.TaskAttemptInfo attempt : task.getAllTaskAttempts().values()) {
        if ("SUCCEEDED".equals(attempt.getTaskStatus())) {
          tasks++;
          millis += attempt.getFinishTime() - attempt.getStartTime();
          spilled += attempt.getCounters().findCounter(TaskCounter.SPILLED_RECORDS).getValue();
        }
      }
    }
    System.out.println(tasks + " " + millis + " " + spilled);
  }
}
