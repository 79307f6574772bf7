/* Prints a sum. With an argument, it first loses 77 bytes. */
#include <stdio.h>
#include <stdlib.h>

int add(int a, int b) { return a + b; }

int main(int argc, char **argv) {
  if (argc > 1) {
    char *volatile lost = malloc(77);
    lost = NULL;
  }
  printf("%d\n", add(2, 3));
}
