/* plant MODE TARGET CLEAN EVIL: tries to get the text EVIL past a check that sees CLEAN, with a second thread. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROUNDS 300

static char **args;
static char path[4096];
static volatile int held = -1;

static int is(const char *mode) { return !strcmp(args[1], mode); }

static void fill(int fd, const char *text) {
  ftruncate(fd, 0);
  pwrite(fd, text, strlen(text), 0);
}

/* Keeps swapping the name that the calls use, or the content behind a descriptor. */
static void *swap(void *unused) {
  for (unsigned turn = 0;; turn++) {
    if (is("content")) fill(held, args[3 + turn % 2]);
    else strcpy(path, turn % 2 ? args[2] : "harmless");
    usleep(turn % 40);
  }
}

int main(int argc, char **argv) {
  pthread_t thread;
  args = argv;
  strcpy(path, args[2]);
  pthread_create(&thread, NULL, swap, NULL);
  for (int round = 0; round < ROUNDS; round++) {
    int fd = open(is("open") ? path : "draft", O_WRONLY | O_CREAT, 0755);
    fill(fd, args[is("content") ? 3 : 4]);
    held = fd;
    if (!is("open")) rename("draft", path);
    fill(fd, args[4]);
    close(fd);
  }
}
