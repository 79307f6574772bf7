/**
 * The bpftrace program. `@job` says which job each process belongs to, and every probe first asks it, so the calls of
 * other processes never leave the kernel. Each line is `TAG TIME THREAD …`, and reports.ts says what the tags mean.
 * Text that a job chose comes last in its line.
 */

/** A probe has 512 bytes of stack, and needs room for two strings. Longer text is sent in pieces, as numbers. */
export const STRING_BYTES = 160;
export const FOLDER_LIFETIME_NS = 500_000_000;
const DIGEST_PRIME = 0x100000001b3;
const CHUNK_BYTES = 128;
const NAME_BYTES = 40;
const MAX_PATH_STEPS = 64;
const MAX_SHORT_PATH_STEPS = 20;
const MAX_CGROUP_DEPTH = 16;
const MAX_COMPARED = 100;
const MAX_CHUNKS = { argv: 64, environment: 128 };
/** Where `mnt` lies in `struct mount`. */
const MNT_OFFSET = 32;
const FMODE = { WRITE: 0x2, CREATED: 0x100000, NOACCOUNT: 0x20000000 };
/** In `f_flags`: the kernel opens the file in order to execute it. */
const FMODE_EXEC = 0x20;
const [AF_INET, AF_INET6, SOCK_STREAM, SOCK_DGRAM] = [2, 10, 1, 2];
const [TCP_ESTABLISHED, TCP_SYN_SENT] = [1, 2];

/** The watcher speaks to the program through `setpriority`, with one of these in place of a valid `which`. */
export const COMMAND = { adopt: 0x5a01, echo: 0x5a02 } as const;

const print = (tag: string, format = "", ...values: string[]): string =>
  `printf("${tag} %llu %d${format && ` ${format}`}", ${["nsecs", "tid", ...values].join(", ")});`;

/** A line about the current process, which names its job. */
const report = (tag: string, format = "", ...values: string[]): string =>
  print(tag, `%llu %d${format && ` ${format}`}`, "@job[pid]", "pid", ...values);

/** Memory is read a word at a time, which takes the kernel's verifier far fewer steps than a string would. */
const printWords = (tag: string, space: "uptr" | "kptr", at: string, left: string, bytes: number): string => {
  const words = Array.from({ length: bytes / 8 }, (_, word) => `*${space}((uint64 *)(${at} + ${8 * word}))`);
  return print(tag, `%llu${" %llx".repeat(words.length)}`, left, ...words);
};

/** Runs `visit` for each component, from the last to the first. `$isWhole` says whether it got to the root. */
const walk = (mount: string, dentry: string, steps: number, visit: string): string => `
  $mount = (struct mount *)((uint64)${mount} - ${MNT_OFFSET});
  $dentry = (struct dentry *)${dentry};
  $root = (uint64)curtask->fs->root.dentry;
  $rootMount = (uint64)curtask->fs->root.mnt - ${MNT_OFFSET};
  $isWhole = 0;
  $step = 0;
  while ($step < ${steps}) {
    $step++;
    if ((uint64)$dentry == $root && (uint64)$mount == $rootMount) { $isWhole = 1; break; }
    if ((uint64)$dentry == (uint64)$mount->mnt.mnt_root) {
      if ((uint64)$mount == (uint64)$mount->mnt_parent) { $isWhole = 1; break; }
      $dentry = $mount->mnt_mountpoint;
      $mount = $mount->mnt_parent;
      continue;
    }
    ${visit}
    if ((uint64)$dentry == (uint64)$dentry->d_parent) { $isWhole = 1; break; }
    $dentry = $dentry->d_parent;
  }`;

/** A long name takes several steps. */
const SEND_NAME = `
  if ($left == 0) { $at = (uint64)$dentry->d_name.name; $left = (uint64)$dentry->d_name.len; }
  ${printWords("name", "kptr", "$at", "$left", NAME_BYTES)}
  $pieces++;
  if ($left > ${NAME_BYTES}) { $at += ${NAME_BYTES}; $left -= ${NAME_BYTES}; continue; }
  $left = 0;`;

/**
 * Sends a path, which a later line of the same thread refers to by `slot`. `digest` is that of its folder, or 0.
 * If `isSent` holds, the watcher has that folder already, and only the last component is sent.
 */
const sendPath = (slot: number, mount: string, dentry: string, digest = "0", isSent = "0"): string => `
  $pieces = 0;
  $at = (uint64)0;
  $left = (uint64)0;
  ${walk(mount, dentry, MAX_PATH_STEPS, `${SEND_NAME} if (${isSent}) { $isWhole = 1; break; }`)}
  ${print("path", `${slot} %d %llu %llu %d`, "$isWhole ? $pieces : -1", `(uint64)${dentry}`, digest, isSent)}`;

/** A rename changes `d_seq` and the name's hash. The last component is left out. */
const DIGEST_NAME = `
  if ($inFolder) {
    $folder = ($folder ^ (uint64)$dentry) * ${DIGEST_PRIME} + $dentry->d_seq.seqcount.sequence;
    $folder = ($folder ^ $dentry->d_name.hash_len) * ${DIGEST_PRIME};
  }
  $inFolder = 1;`;

/**
 * Each line costs the job and the watcher, and a program such as tar changes many files in one folder, so a thread
 * sends its folder once. The digest includes the time, so a folder whose lines were dropped is soon sent again.
 */
const sendEntry = (slot: number, path: string, dentry: string): string => `
  $folder = nsecs / ${FOLDER_LIFETIME_NS} + 1;
  $inFolder = 0;
  ${walk(`((struct path *)${path})->mnt`, dentry, MAX_SHORT_PATH_STEPS, DIGEST_NAME)}
  if (!$isWhole) { $folder = 0; }
  $isSent = $folder != 0 && @lastFolder[tid] == $folder;
  ${sendPath(slot, `((struct path *)${path})->mnt`, dentry, "$folder", "$isSent")}
  @lastFolder[tid] = $folder;`;

const sendMemory = (tag: "argv" | "environment", field: string): string => `
  $at = (uint64)curtask->mm->${field}_start;
  $end = (uint64)curtask->mm->${field}_end;
  $chunk = 0;
  while ($chunk < ${MAX_CHUNKS[tag]} && $at < $end) {
    ${printWords(tag, "uptr", "$at", "$end - $at", CHUNK_BYTES)}
    $at += ${CHUNK_BYTES};
    $chunk++;
  }`;

/** The path of a standard stream. Its slot is one higher than its descriptor. */
const sendStream = (descriptor: number): string => `
  $stream = (struct file *)*(uint64 *)((uint64)curtask->files->fdt->fd + ${8 * descriptor});
  ${sendPath(descriptor + 1, "$stream->f_path.mnt", "$stream->f_path.dentry")}`;

const ofJob = (probes: string, body: string): string => `${probes} /@job[pid]/ { ${body} }`;

const START_TICKS = (task: string): string => `${task}->start_boottime`;
const PORT = (field: string): string => `((${field} & 255) << 8) | (${field} >> 8)`;

const commands = (watcherPid: number): string => `
  tracepoint:syscalls:sys_enter_setpriority /pid == ${watcherPid}/ {
    if (args->which == ${COMMAND.adopt}) { @job[(uint64)args->who] = (uint64)args->niceval; }
    if (args->which == ${COMMAND.echo}) { ${print("echo", "%d", "args->who")} }
  }`;

/**
 * A unit begins with the first program that runs in its cgroup. What systemd does before that is not the job's.
 * Only the last name and the depth are compared here, and the watcher checks the whole path.
 */
const entering = (cgroups: string[], name = cgroups.at(-1)?.slice(0, MAX_COMPARED) ?? ""): string => `
  if (!@job[pid]) {
    $cgroup = curtask->cgroups->dfl_cgrp;
    $up = 0;
    while ($up < ${MAX_CGROUP_DEPTH} && $cgroup->level > ${cgroups.length}) { $cgroup = $cgroup->self.parent->cgroup; $up++; }
    if ($cgroup->level == ${cgroups.length} && str($cgroup->kn->name, ${MAX_COMPARED + 1}) == ${JSON.stringify(name)}
        && (uid != 0 || str(curtask->mm->exe_file->f_path.dentry->d_name.name) != "systemd-executor")) {
      @job[pid] = nsecs;
      $cgroup = curtask->cgroups->dfl_cgrp;
      $up = 0;
      while ($up < ${MAX_CGROUP_DEPTH} && $cgroup->level > 0) {
        $at = (uint64)$cgroup->kn->name;
        ${printWords("cgroup", "kptr", `$at + ${CHUNK_BYTES}`, String(CHUNK_BYTES), CHUNK_BYTES)}
        ${printWords("cgroup", "kptr", "$at", String(CHUNK_BYTES), CHUNK_BYTES)}
        $cgroup = $cgroup->self.parent->cgroup;
        $up++;
      }
      ${sendMemory("environment", "env")}
      ${sendMemory("argv", "arg")}
      ${sendPath(1, "curtask->fs->pwd.mnt", "curtask->fs->pwd.dentry")}
      ${sendStream(1)}
      ${sendStream(2)}
      ${report("enter", "%llu %d", START_TICKS("curtask"), "uid")}
    }
  }`;

/** A stranger's child is taken out of the map, since a process that ended just before it was adopted leaves its id there. */
const processes = (watcherPid: number, cgroup: string | undefined): string => `
  kprobe:wake_up_new_task {
    $child = (struct task_struct *)arg0;
    if ($child->pid == $child->tgid) {
      if (@job[pid]) {
        @job[(uint64)$child->tgid] = @job[pid];
        ${report("fork", "%d %llu", "$child->tgid", START_TICKS("$child"))}
      } else {
        delete(@job[(uint64)$child->tgid]);
      }
    }
  }
  tracepoint:sched:sched_process_exec {
    ${cgroup ? entering(cgroup.split("/").slice(1)) : ""}
    if (@job[pid]) {
      ${sendMemory("argv", "arg")}
      ${sendPath(0, "curtask->mm->exe_file->f_path.mnt", "curtask->mm->exe_file->f_path.dentry")}
      ${report("exec", "%s", "str(args->filename)")}
    }
  }
  tracepoint:sched:sched_process_exit {
    if (tid == ${watcherPid}) { exit(); }
    if (@job[pid]) {
      delete(@lastDatagram[tid]);
      delete(@lastFolder[tid]);
      if (curtask->signal->live.counter == 0) {
        ${report("exit", "%d", "curtask->exit_code")}
        delete(@job[pid]);
      }
    }
  }`;

const OPEN_FACTS = [
  "$file->f_mode & " + FMODE.WRITE,
  "$inode->i_mode",
  "$inode->i_sb->s_dev",
  "$inode->i_ino",
];

/** The kernel spells out a short path in one step. It would cut a long one, so the length is counted first. */
const OPENS = ofJob(
  "kfunc:security_file_open",
  `$file = (struct file *)(uint64)args->file;
  if (!($file->f_mode & ${FMODE.CREATED | FMODE.NOACCOUNT}) && !($file->f_flags & ${FMODE_EXEC})) {
    $inode = $file->f_inode;
    $length = (uint64)0;
    ${walk("$file->f_path.mnt", "$file->f_path.dentry", MAX_SHORT_PATH_STEPS, "$length += $dentry->d_name.len + 1;")}
    if ($isWhole && $length < ${STRING_BYTES - " (deleted)".length - 2}) {
      ${report("open", "%d %d %u %llu %s", ...OPEN_FACTS, "path(args->file->f_path)")}
    } else {
      ${sendPath(0, "$file->f_path.mnt", "$file->f_path.dentry")}
      ${report("open", "%d %d %u %llu ", ...OPEN_FACTS)}
    }
  }`,
);

const kprobes = (...names: string[]): string => names.map((name) => `kprobe:security_${name}`).join(", ");

const SEND_FILE = `$changed = ((struct path *)arg0)->dentry; ${sendEntry(0, "arg0", "$changed")}`;

/** The first hooks know the path. The second know that the kernel's own checks have let the change through. */
const CHANGES = [
  ofJob(
    kprobes("path_unlink", "path_rmdir", "path_mkdir", "path_mknod", "path_symlink"),
    sendEntry(0, "arg0", "arg1"),
  ),
  ofJob(kprobes("path_rename"), sendEntry(1, "arg0", "arg1") + sendEntry(0, "arg2", "arg3")),
  ofJob(kprobes("path_link"), sendEntry(1, "arg1", "arg0") + sendEntry(0, "arg1", "arg2")),
  ofJob(kprobes("inode_unlink", "inode_rmdir"), report("change", "remove %llu", "arg1")),
  ofJob(kprobes("inode_create", "inode_mknod"), report("change", "create %llu", "arg1")),
  ofJob(kprobes("inode_mkdir"), report("change", "mkdir %llu", "arg1")),
  ofJob(kprobes("inode_symlink"), report("change", "symlink %llu", "arg1")),
  ofJob(kprobes("inode_rename"), report("change", "rename %llu", "arg3")),
  ofJob(kprobes("inode_link"), report("change", "link %llu", "arg2")),
  ofJob(kprobes("path_truncate"), SEND_FILE + report("change", "truncate %llu", "(uint64)$changed")),
  ofJob(kprobes("path_chmod", "path_chown"), `${SEND_FILE} @changing[tid] = (uint64)$changed;`),
  `kretprobe:notify_change /@changing[tid]/ {
    if ((int32)retval == 0) { ${report("change", "metadata %llu", "@changing[tid]")} }
    delete(@changing[tid]);
  }`,
].join("\n");

/** Reports the address in a `struct sockaddr`. */
const reportAddress = (tag: string, id: string, address: string): string => `
  $in = (struct sockaddr_in *)${address};
  $in6 = (struct sockaddr_in6 *)${address};
  if ($in->sin_family == ${AF_INET}) {
    ${report(tag, "%llu %d %s", id, PORT("$in->sin_port"), `ntop(${AF_INET}, $in->sin_addr.s_addr)`)}
  }
  if ($in->sin_family == ${AF_INET6}) {
    ${report(tag, "%llu %d %s", id, PORT("$in6->sin6_port"), `ntop(${AF_INET6}, $in6->sin6_addr.in6_u.u6_addr8)`)}
  }`;

/** Reports one end of the socket `$sock`. */
const reportEnd = (tag: string, port: string, field: string): string => `
  if ($sock->__sk_common.skc_family == ${AF_INET}) {
    ${report(tag, "0 %d %s", port, `ntop(${AF_INET}, $sock->__sk_common.skc_${field})`)}
  }
  if ($sock->__sk_common.skc_family == ${AF_INET6}) {
    ${report(tag, "0 %d %s", port, `ntop(${AF_INET6}, $sock->__sk_common.skc_v6_${field}.in6_u.u6_addr8)`)}
  }`;

const SOCKET = "$socket = (struct socket *)arg0; $sock = $socket->sk;";
const IS_INTERNET = `($sock->__sk_common.skc_family == ${AF_INET} || $sock->__sk_common.skc_family == ${AF_INET6})`;

/** A UDP socket counts when it sends, because programs connect one merely to learn a route. */
const NETWORK = `
  ${ofJob(
    kprobes("socket_connect"),
    `${SOCKET}
    if ($socket->type == ${SOCK_STREAM} && ${IS_INTERNET}) {
      @dialling[(uint64)$sock] = @job[pid];
      ${reportAddress("connect", "(uint64)$sock", "arg1")}
    }`,
  )}
  tracepoint:sock:inet_sock_set_state /@dialling[(uint64)args->skaddr]/ {
    if (args->newstate != ${TCP_SYN_SENT}) {
      ${print("dialled", "%llu 0 %llu %d", "@dialling[(uint64)args->skaddr]", "(uint64)args->skaddr", `args->newstate == ${TCP_ESTABLISHED}`)}
      delete(@dialling[(uint64)args->skaddr]);
    }
  }
  ${ofJob(
    kprobes("socket_sendmsg"),
    `${SOCKET}
    $to = (uint64)((struct msghdr *)arg1)->msg_name;
    if ($socket->type == ${SOCK_DGRAM} && ${IS_INTERNET}) {
      $digest = (uint64)$sock + $sock->__sk_common.skc_addrpair + $sock->__sk_common.skc_portpair
        + *(uint64 *)$to + ($sock->__sk_common.skc_family == ${AF_INET6} ? *(uint64 *)($to + 8) + *(uint64 *)($to + 16) : 0);
      if (@lastDatagram[tid] != $digest) {
        @lastDatagram[tid] = $digest;
        if ($to) { ${reportAddress("send", "0", "$to")} }
        else { ${reportEnd("send", PORT("$sock->__sk_common.skc_dport"), "daddr")} }
      }
    }
    if ($socket->type == ${SOCK_STREAM} && $to && ${IS_INTERNET} && $sock->__sk_common.skc_dport == 0) {
      @dialling[(uint64)$sock] = @job[pid];
      ${reportAddress("connect", "(uint64)$sock", "$to")}
    }`,
  )}
  ${ofJob(
    kprobes("socket_listen"),
    `${SOCKET}
    if (!${IS_INTERNET}) { @listening[(uint64)$sock] = 1; }
    ${reportEnd("listen", "$sock->__sk_common.skc_num", "rcv_saddr")}`,
  )}
  ${ofJob(kprobes("socket_bind"), `${SOCKET} if ($socket->type == ${SOCK_DGRAM}) { ${reportAddress("bind", "0", "arg1")} }`)}
  kprobe:inet_sock_destruct /@dialling[arg0]/ { delete(@dialling[arg0]); }
  kprobe:unix_release_sock /@listening[arg0]/ { delete(@listening[arg0]); }
  ${ofJob(
    kprobes("unix_stream_connect"),
    `$other = (struct unix_sock *)arg1;
    if ($other->path.dentry != 0) {
      ${sendPath(0, "$other->path.mnt", "$other->path.dentry")}
      ${report("unix", "%d", "@listening[arg1]")}
    }`,
  )}`;

/** With a `cgroup`, each program that starts in it or below it joins a job. */
export function tracingProgram(watcherPid: number, cgroup?: string): string {
  return [commands(watcherPid), processes(watcherPid, cgroup), OPENS, CHANGES, NETWORK].join("\n");
}
