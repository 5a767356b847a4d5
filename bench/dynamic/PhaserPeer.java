import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;

/**
 * Times a Phaser on two threads. It first prints their kernel ids, so that the parent can pin them.
 * Then each line "CROSSINGS CHURN_PERIOD" is answered with the seconds that a crossing took.
 */
public class PhaserPeer {
  static final Semaphore go = new Semaphore(0);
  static final Semaphore named = new Semaphore(0);
  static volatile Phaser phaser;
  static volatile int crossings;

  static void printThreadId() throws Exception {
    System.out.println(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
  }

  static void cross(Phaser at, int count, int period) {
    int untilGuest = period;
    for (int crossing = 0; crossing < count; ++crossing) {
      if (--untilGuest == 0) {
        at.register();
        at.arrive();
        at.arriveAndAwaitAdvance();
        at.arriveAndDeregister();
        untilGuest = period;
      } else {
        at.arriveAndAwaitAdvance();
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    // Phaser counts the CPUs when it is first used, and stops spinning if pinning has left it one.
    phaser = new Phaser();
    printThreadId();
    Thread partner = new Thread(() -> {
      try {
        printThreadId();
        named.release();
        while (true) {
          go.acquire();
          cross(phaser, crossings + 1, 0);
        }
      } catch (Exception failure) {
        failure.printStackTrace();
        System.exit(1);
      }
    });
    partner.setDaemon(true);
    partner.start();
    named.acquire();

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null;) {
      String[] words = line.split(" ");
      int count = Integer.parseInt(words[0]);
      int period = Integer.parseInt(words[1]);
      Phaser at = new Phaser(2);
      phaser = at;
      crossings = count;
      go.release();
      at.arriveAndAwaitAdvance();
      long start = System.nanoTime();
      cross(at, count, period);
      long time = System.nanoTime() - start;
      if (at.getPhase() != count + 1) throw new IllegalStateException("a phase was lost");
      System.out.println(time * 1e-9 / count);
    }
  }
}
