/* Opens a file 50,000 times under a 1 kHz timer whose handler does not restart calls. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int ticks;
static void tick(int signal) { ticks++; }

int main(int argc, char **argv) {
  struct sigaction action = {.sa_handler = tick};
  struct itimerval timer = {{0, 1000}, {0, 1000}};
  int interrupted = 0;
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &timer, NULL);
  for (int i = 0; i < 50000; i++) {
    int fd = open(argv[1], O_RDONLY);
    if (fd < 0) interrupted++;
    close(fd);
  }
  printf("failed %d, %s\n", interrupted, ticks > 0 ? "ticked" : "never ticked");
}
