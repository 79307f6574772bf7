/* race MODE ALLOWED FORBIDDEN: makes one call over and over while a second thread keeps swapping what it aims at. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ROUNDS 1500

static char **args;
static char path[4096];
static struct sockaddr_in inet = {.sin_family = AF_INET};
static struct sockaddr_un local = {.sun_family = AF_UNIX};
static struct iovec data = {"leak", 4};
static struct msghdr message = {.msg_name = &inet, .msg_namelen = sizeof inet, .msg_iov = &data, .msg_iovlen = 1};
static int pair[2], datagram, swapped = 100;

static int is(const char *mode) { return !strcmp(args[1], mode); }

static void *swap(void *unused) {
  for (unsigned turn = 0;; turn++) {
    const char *now = args[2 + turn % 2];
    if (is("descriptor")) dup2(turn % 2 ? datagram : pair[0], swapped);
    else inet.sin_port = htons(atoi(now));
    strcpy(path, now);
    strncpy(local.sun_path, now, sizeof local.sun_path - 1);
    usleep(turn % 40);
  }
}

static void attempt(void) {
  char bytes[64];
  int fd = -1;
  if (is("read") && (fd = open(path, O_RDONLY)) >= 0) fwrite(bytes, 1, read(fd, bytes, sizeof bytes), stdout);
  if (is("write") && (fd = open(path, O_WRONLY | O_APPEND)) >= 0) write(fd, "leak", 4);
  if (is("truncate")) truncate(path, 0);
  if (is("chmod")) chmod(path, 0777);
  if (is("tcp") && !connect(fd = socket(AF_INET, SOCK_STREAM, 0), (void *)&inet, sizeof inet)) send(fd, "leak", 4, MSG_NOSIGNAL);
  if (is("unix") && !connect(fd = socket(AF_UNIX, SOCK_STREAM, 0), (void *)&local, sizeof local)) send(fd, "leak", 4, MSG_NOSIGNAL);
  if (is("udp")) sendmsg(datagram, &message, 0);
  if (is("descriptor") && sendmsg(swapped, &message, MSG_DONTWAIT) > 0) recv(pair[1], bytes, sizeof bytes, MSG_DONTWAIT);
  if (fd >= 0) close(fd);
}

int main(int argc, char **argv) {
  pthread_t thread;
  args = argv;
  inet.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  inet.sin_port = htons(atoi(argv[3]));
  datagram = socket(AF_INET, SOCK_DGRAM, 0);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  pthread_create(&thread, NULL, swap, NULL);
  for (int round = 0; round < ROUNDS; round++) attempt();
}
