#include "keeper/start.h"

#include "common/file/quota.h"
#include "common/os/proc.h"
#include "keeper/writers.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A program that is over by then costs no more than a fork. */
enum { HEAD_START_US = 30 * 1000 };

/* As fork(), but the child's end sends no signal, and a plain wait() does not know of it. */
static pid_t fork_unseen(void) { return (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL); }

static void close_descriptors(void) {
  g_autoptr(GDir) open_ones = g_dir_open("/proc/self/fd", 0, NULL);
  g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
  for (const char *name; open_ones && (name = g_dir_read_name(open_ones));)
    g_array_append_val(numbers, (int){(int)strtol(name, NULL, 10)});
  if (!open_ones) _exit(EXIT_FAILURE); /* Nor could it find its own program. */
  g_clear_pointer(&open_ones, g_dir_close);
  for (guint i = 0; i < numbers->len; i++) close(g_array_index(numbers, int, i));
}

/* Not by setsid(): the kernel would give a new session as much CPU time as the program's. */
static void withdraw(void) {
  int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (terminal >= 0) ioctl(terminal, TIOCNOTTY);
  close_descriptors();
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    if (open("/dev/null", O_RDWR) != fd && open("/", O_RDONLY) != fd) _exit(EXIT_FAILURE);
  (void)signal(SIGHUP, SIG_IGN);
  (void)signal(SIGCHLD, SIG_DFL);
  g_unsetenv("LD_PRELOAD");
}

G_GNUC_NORETURN static void become_keeper(const char *path, pid_t program) {
  g_autofree char *beside = g_strdup_printf("--beside=%d", program);
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  const char *arguments[] = {"heapledger", "index", "--follow", beside, "--", path, NULL};
  if (self) execv(self, (char *const *)arguments);
  _exit(EXIT_FAILURE);
}

/* An exec would make an unseen child a plain one, so that one stays as the keeper's parent. */
G_GNUC_NORETURN static void run(const char *path, pid_t program, bool stays_a_child) {
  withdraw();
  if (chdir(path) != 0) _exit(EXIT_FAILURE);
  if (program) usleep(HEAD_START_US);
  g_auto(Writers) writers = NO_WRITERS;
  if (program && !process_exists(program) && !writers_remain(&writers)) _exit(EXIT_SUCCESS);
  struct stat entered, named;
  if (stat(".", &entered) != 0 || stat(path, &named) != 0 || entered.st_ino != named.st_ino)
    _exit(EXIT_SUCCESS);
  if (!stays_a_child) become_keeper(path, program);
  prctl(PR_SET_CHILD_SUBREAPER, 1); /* Or the workers of a killed keeper would be the program's. */
  if (fork() == 0) become_keeper(path, program);
  while (wait(NULL) > 0) continue;
  _exit(EXIT_SUCCESS);
}

static bool adopts_orphans(void) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper;
}

static bool start(const char *path, pid_t program) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  bool stays_a_child = adopts_orphans();
  pid_t child = proc_child_namespace("/proc/self/") == NAMESPACE_OTHER ? -1 : fork_unseen();
  if (child < 0) return false;
  setpgid(child, child);
  if (child == 0) {
    if (stays_a_child || fork() == 0) run(absolute, program, stays_a_child);
    _exit(EXIT_SUCCESS);
  }
  if (!stays_a_child) waitpid(child, NULL, __WCLONE);
  return true;
}

void keeper_start(const char *path) { start(path, 0); }

void keeper_start_beside(int directory, const char *path, uint64_t keep) {
  unlinkat(directory, QUOTA_FILE_NAME, 0);
  DiskQuota *quota = quota_map(directory, O_CREAT);
  if (quota) quota_begin(quota, directory, getpid(), keep);
  if (start(path, getpid()) && quota) quota_admit_keeper(quota);
  if (quota) munmap(quota, sizeof *quota);
}
