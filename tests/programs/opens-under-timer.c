/*
 * opens-under-timer read|make PATH [ROUNDS]: under a 1 kHz timer whose handler does not restart calls, opens a
 * file 50,000 times, or makes and removes it. A call that is made twice fails, and so does one that is left out.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int ticks;
static void tick(int signal) { ticks++; }

int main(int argc, char **argv) {
  struct sigaction action = {.sa_handler = tick};
  struct itimerval timer = {{0, 1000}, {0, 1000}};
  int makes = argv[1][0] == 'm', rounds = argc > 3 ? atoi(argv[3]) : 50000, failed = 0;
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &timer, NULL);
  for (int i = 0; i < rounds; i++) {
    int fd = open(argv[2], makes ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY, 0600);
    if (fd != 3 || close(fd) || (makes && unlink(argv[2]))) failed++;
  }
  printf("failed %d, %s\n", failed, ticks > 0 ? "ticked" : "never ticked");
}
