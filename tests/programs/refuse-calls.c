/* refuse-calls NAME... -- COMMAND...: runs a command where those calls fail, as in a strict container. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* Stands for this number and all above it. */
#define UNKNOWN_CALLS 1000

/* With flags, only when the argument that holds the call's flags has one of them. */
static void refuse(int number, unsigned flags, int error) {
  struct sock_filter code[] = {
      LOAD(nr),
      BPF_JUMP(BPF_JMP | (number == UNKNOWN_CALLS ? BPF_JGE : BPF_JEQ) | BPF_K, number, 0, 3),
      LOAD(args[0]),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, flags ? 1 : 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof code / sizeof *code, code};
  if (number == SYS_seccomp) code[2].k += sizeof(__u64);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) _exit(99);
}

int main(int argc, char **argv) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  for (argv++; strcmp(*argv, "--"); argv++) {
    if (!strcmp(*argv, "ptrace")) refuse(SYS_ptrace, 0, EPERM);
    else if (!strcmp(*argv, "pidfd_getfd")) refuse(SYS_pidfd_getfd, 0, EPERM);
    else if (!strcmp(*argv, "listener")) refuse(SYS_seccomp, SECCOMP_FILTER_FLAG_NEW_LISTENER, EBUSY);
    else if (!strcmp(*argv, "unknown")) refuse(UNKNOWN_CALLS, 0, ENOSYS);
    else if (!strcmp(*argv, "landlock")) refuse(SYS_landlock_create_ruleset, 0, ENOSYS);
    else if (!strcmp(*argv, "process_vm")) {
      refuse(SYS_process_vm_readv, 0, EPERM);
      refuse(SYS_process_vm_writev, 0, EPERM);
    } else if (!strcmp(*argv, "namespaces")) {
      refuse(SYS_unshare, CLONE_NEWUSER | CLONE_NEWNS, EPERM);
      refuse(SYS_clone, CLONE_NEWUSER | CLONE_NEWNS, EPERM);
      refuse(SYS_clone3, 0, ENOSYS);
    } else return 98;
  }
  execvp(argv[1], argv + 1);
  return 97;
}
