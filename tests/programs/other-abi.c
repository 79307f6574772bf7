/* Opens a file by the i386 and the x32 calling conventions, and prints what each returned. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  int result;
  strcpy(low, argv[1]);
  printf("%d\n", syscall(0x40000000 | 2, low, 0) < 0 ? -errno : 0);
  fflush(stdout);
  __asm__ volatile("int $0x80" : "=a"(result) : "a"(5), "b"(low), "c"(0) : "memory");
  printf("%d\n", result);
}
