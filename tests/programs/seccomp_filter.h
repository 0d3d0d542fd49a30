/* For the programs that confine themselves. Each function returns whether it could. */
#ifndef SECCOMP_FILTER_H
#define SECCOMP_FILTER_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD_OF_CALL(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* A struct sock_fprog * of the given steps. */
#define FILTER(...)                                                                                \
  (&(struct sock_fprog){sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter),  \
                        (struct sock_filter[]){__VA_ARGS__}})

/* Meets one system call with `action`, and allows the rest. */
#define FILTER_OF_ONE(call, action)                                                                \
  FILTER(LOAD_OF_CALL(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                        \
         BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW))

static inline bool install_filter(const struct sock_fprog *filter) {
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0;
}

static inline bool punish_call(unsigned call) {
  return install_filter(FILTER_OF_ONE(call, SECCOMP_RET_KILL_PROCESS));
}

#endif
