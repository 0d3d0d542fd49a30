#include "file/descriptors.h"

#include "common/file/directory.h"
#include "common/os/sys.h"
#include "common/os/text.h"
#include "common/settings/settings.h"
#include "state/helper.h"
#include "state/lock.h"
#include "state/old_glibc.h"
#include "state/sandbox.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
  PINNED_BASE = 1024, /* Past what select() takes, without making the kernel's table large. */
  MOST_AT_ONCE = 2,   /* The directory, and a file in it. */
  MOST_OPENINGS = 16, /* A raw system call of another thread may take each from us. */
};

typedef struct {
  _Atomic int pinned; /* 0 if it is not. */
  dev_t device;
  ino_t inode;
  char name[IMAGE_NAME_BYTES];
} File;

static Lock lock;
static File files[FILE_KINDS];
static bool pinning;
static bool
    confined; /* Names may no longer work, so a pin is worth one of the program's numbers. */
static bool is_handed; /* No path leads to FILE_DIRECTORY. */
static long owner_pid;
static _Atomic int renumberings; /* The program's calls of close() and the like, under way. */
static _Atomic bool holds_low_number;

/* A vfork child shares our memory but not our descriptors. */
static bool in_owner(void) { return sys(getpid) == owner_pid; }

static bool is_file(const File *file, int fd, struct stat *status) {
  return sys(fstat, fd, status) == 0 && status->st_dev == file->device &&
         status->st_ino == file->inode;
}

/* The pinned descriptor, unless a raw system call has closed or replaced it; else 0. */
static int valid_pin(File *file, struct stat *status) {
  if (!file->pinned || is_file(file, file->pinned, status)) return file->pinned;
  if (in_owner()) file->pinned = 0;
  return 0;
}

static void note_identity(File *file, int fd) {
  struct stat status = {0};
  sys(fstat, fd, &status);
  file->device = status.st_dev;
  file->inode = status.st_ino;
}

static struct rlimit read_limit(void) {
  struct rlimit limit = {0};
  sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
  return limit;
}

/* Lifts the soft limit on descriptors, where the hard one allows. Returns what it was. */
static struct rlimit lift_limit(void) {
  struct rlimit limit = read_limit();
  sys(prlimit64, 0, RLIMIT_NOFILE, &((struct rlimit){limit.rlim_max, limit.rlim_max}), NULL);
  return limit;
}

static void restore_limit(struct rlimit limit) { sys(prlimit64, 0, RLIMIT_NOFILE, &limit, NULL); }

/* Whether there are numbers out of the program's way: high ones, or some past its soft limit. */
static bool has_room_to_pin(struct rlimit limit) {
  return limit.rlim_max >= PINNED_BASE + FILE_KINDS ||
         limit.rlim_max >= limit.rlim_cur + FILE_KINDS;
}

/* A copy of `fd` at a high number, or 0. */
static int copy_high(int fd) {
  long copy = sys(fcntl, fd, F_DUPFD_CLOEXEC, PINNED_BASE);
  if (copy > 0) return (int)copy;
  if (!confined && !has_room_to_pin(read_limit())) return 0;
  struct rlimit limit = lift_limit();
  rlim_t top =
      limit.rlim_max < PINNED_BASE + FILE_KINDS ? limit.rlim_max : PINNED_BASE + FILE_KINDS;
  for (rlim_t depth = FILE_KINDS; copy < 0 && depth <= top / 2; depth *= 2)
    copy = sys(fcntl, fd, F_DUPFD_CLOEXEC, top - depth);
  restore_limit(limit);
  return copy > 0 ? (int)copy : 0;
}

static int open_by_name(FileKind kind) {
  /* /proc/self has nothing to say once the main thread has exited. */
  if (kind == FILE_STATUS) return sys_open(AT_FDCWD, "/proc/thread-self/status", O_RDONLY);
  if (kind == FILE_DIRECTORY) return sys_open(AT_FDCWD, settings.directory, O_PATH | O_DIRECTORY);
  if (!files[kind].name[0]) return -ENOENT;

  int flags = O_NOFOLLOW | O_NONBLOCK | (kind == FILE_TRACE ? O_WRONLY | O_APPEND : O_RDWR);
  struct stat status = {0};
  int directory = valid_pin(&files[FILE_DIRECTORY], &status);
  if (directory) return sys_open(directory, files[kind].name, flags);
  static char path[PATH_MAX + IMAGE_NAME_BYTES];
  Text text = TEXT_IN(path);
  text_add(&text, settings.directory);
  text_add(&text, "/");
  text_add(&text, files[kind].name);
  return sys_open(AT_FDCWD, path, flags);
}

static int open_checked(FileKind kind, struct stat *status) {
  int fd = open_by_name(kind);
  if (fd == -EMFILE) {
    struct rlimit limit = lift_limit();
    fd = open_by_name(kind);
    restore_limit(limit);
  }
  if (fd < 0) return fd;
  if (kind == FILE_STATUS) note_identity(&files[kind], fd);
  if (is_file(&files[kind], fd, status)) return fd;
  sys(close, fd);
  return -ESTALE;
}

void descriptor_adopt(FileKind kind, int fd, const char *name) {
  if (!owner_pid) owner_pid = sys(getpid);
  note_identity(&files[kind], fd);
  Text text = TEXT_IN(files[kind].name);
  text_add(&text, name);
  if (pinning && in_owner()) files[kind].pinned = copy_high(fd);
  sys(close, fd);
}

const char *descriptor_name(FileKind kind) { return files[kind].name; }

/* A low number is the program's as soon as it has put a file of its own there. */
static void close_if_ours(const File *file, int fd) {
  struct stat status = {0};
  if (is_file(file, fd, &status)) sys(close, fd);
}

/* The pin that was just made, or else minus an errno: it may be a copy of such a file. */
static int check_new_pin(File *file, struct stat *status) {
  if (is_file(file, file->pinned, status)) return file->pinned;
  sys(close, atomic_exchange(&file->pinned, 0));
  return -ESTALE;
}

static int open_and_pin(FileKind kind, struct stat *status) {
  File *file = &files[kind];
  int fd = open_checked(kind, status);
  pinning |= !is_single_threaded();
  if (fd < 0 || !pinning || !in_owner()) return fd;
  file->pinned = copy_high(fd);
  if (!file->pinned) return is_file(file, fd, status) ? fd : -ESTALE;
  close_if_ours(file, fd);
  return check_new_pin(file, status);
}

static int open_until_ours(FileKind kind, struct stat *status) {
  int fd = -ESTALE;
  for (int i = 0; fd == -ESTALE && i < MOST_OPENINGS; i++) fd = open_and_pin(kind, status);
  return fd;
}

int descriptor_begin(FileKind kind, struct stat *status) {
  struct stat unwanted = {0};
  if (!status) status = &unwanted;
  lock_take(&lock);
  return valid_pin(&files[kind], status) ?: open_until_ours(kind, status);
}

void descriptor_end(FileKind kind, int fd) {
  if (fd >= 0 && (fd == 0 || fd != files[kind].pinned)) sys(close, fd);
  lock_release(&lock);
}

/* The trace is that file from then on. It is known by its name, which no thread can renumber. */
static int create_segment(const char *name) {
  File *file = &files[FILE_TRACE];
  struct stat status = {0};
  int pinned = valid_pin(&files[FILE_DIRECTORY], &status);
  int directory = pinned ?: open_checked(FILE_DIRECTORY, &status);
  if (directory < 0) return directory;
  int fd = directory_create_file(directory, name, O_WRONLY | O_APPEND);
  if (fd >= 0) {
    sys(newfstatat, directory, name, &status, AT_SYMLINK_NOFOLLOW);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    Text text = TEXT_IN(file->name);
    text_add(&text, name);
  }
  if (!pinned) sys(close, directory);
  return fd;
}

static bool move_pin(int from, int pinned) {
  struct rlimit limit = read_limit();
  bool is_past_limit = (rlim_t)pinned >= limit.rlim_cur;
  if (is_past_limit) lift_limit();
  bool moved = sys(dup3, from, pinned, O_CLOEXEC) >= 0;
  if (is_past_limit) restore_limit(limit);
  return moved;
}

static bool is_crowded(struct rlimit limit) {
  for (rlim_t depth = 1; depth <= MOST_AT_ONCE; depth++)
    if (sys(fcntl, limit.rlim_cur - depth, F_GETFD) >= 0) return true;
  return false;
}

void descriptors_renumbering_begin(void) {
  renumberings++;
  if (!holds_low_number || !in_owner()) return;
  lock_take(&lock);
  lock_release(&lock);
}

void descriptors_renumbering_end(void) { renumberings--; }

/* No file can be pinned without passing through the lowest free number. Another thread may rely on
 * that one if it is a standard stream's or among the last, or may be closing or replacing it. The C
 * library itself takes the others at any time, even in malloc(). */
static bool may_open_for_a_moment(void) {
  if (is_single_threaded()) return true;
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    if (sys(fcntl, fd, F_GETFD) < 0) return false;
  return !is_crowded(read_limit()) && !renumberings;
}

static bool go_on_in(const char *name, int *fd, struct stat *status) {
  File *file = &files[FILE_TRACE];
  int next = create_segment(name);
  if (next < 0) return false;
  bool is_ours = is_file(file, next, status);
  if (is_ours && file->pinned && move_pin(next, file->pinned)) {
    close_if_ours(file, next);
    *fd = check_new_pin(file, status);
  } else {
    file->pinned = 0;
    sys(close, *fd);
    *fd = is_ours && is_file(file, next, status) ? next : -ESTALE;
  }
  if (*fd < 0) *fd = open_until_ours(FILE_TRACE, status);
  return true;
}

bool descriptor_go_on_in(const char *name, int *fd, struct stat *status) {
  if (confined || sandbox_forbids_segments() || !in_owner()) return false;
  holds_low_number = true; /* First, so that a renumbering either is seen or sees this. */
  bool has_gone_on = may_open_for_a_moment() && go_on_in(name, fd, status);
  holds_low_number = false;
  return has_gone_on;
}

void descriptor_drop(FileKind kind) {
  struct stat status = {0};
  lock_take(&lock);
  if (in_owner() && valid_pin(&files[kind], &status))
    sys(close, atomic_exchange(&files[kind].pinned, 0));
  lock_release(&lock);
}

static bool needs_own_table(FileKind kind) {
  if (files[kind].pinned || sandbox_forbids_helpers()) return false;
  struct rlimit limit = read_limit();
  return is_crowded(limit) || !(is_single_threaded() || confined || has_room_to_pin(limit));
}

void descriptors_run(FileKind kind, void (*job)(void *), void *context) {
  if (!needs_own_table(kind) || !helper_run(job, context)) job(context);
}

static void pin_all(void) {
  pinning = true;
  for (FileKind kind = 0; kind < FILE_KINDS; kind++)
    descriptor_end(kind, descriptor_begin(kind, NULL));
}

void descriptors_expect_threads(void) {
  if (!files[FILE_TRACE].pinned && in_owner() && has_room_to_pin(read_limit())) pin_all();
}

void descriptors_expect_confinement(void) {
  if (!in_owner()) return;
  confined = true;
  pin_all();
}

void descriptors_admit(uid_t user, const char *library) {
  if (!in_owner()) return;
  struct stat status = {0};
  int directory = descriptor_begin(FILE_DIRECTORY, &status);
  int fd = status.st_mode & S_IWOTH ? -1 : directory_open_for_user(directory, user, 0);
  descriptor_end(FILE_DIRECTORY, directory);
  if (fd < 0) return;
  if (!path_is_open_to_all(library)) directory_add_recorder(fd, library);
  descriptor_drop(FILE_USER_DIRECTORY);
  descriptor_adopt(FILE_USER_DIRECTORY, fd, "");
}

/* A program that we did not see may have passed the number on, and have used it anew. */
int descriptors_take_handed(int fd) {
  struct stat status = {0};
  if (sys(fstat, fd, &status) < 0 || !S_ISDIR(status.st_mode) ||
      !(sys(fcntl, fd, F_GETFL) & O_PATH))
    return -EBADF;
  is_handed = confined = pinning = true;
  descriptor_adopt(FILE_DIRECTORY, fd, "");
  return files[FILE_DIRECTORY].pinned ? 0 : -EMFILE;
}

static int own_user_directory(void) {
  struct stat status = {0};
  int fd = valid_pin(&files[FILE_USER_DIRECTORY], &status);
  return status.st_uid == (uid_t)sys(geteuid) ? fd : 0;
}

int descriptors_hand_on(void) {
  struct stat status = {0};
  int fd = own_user_directory() ?: is_handed ? valid_pin(&files[FILE_DIRECTORY], &status) : 0;
  return fd && sys(fcntl, fd, F_SETFD, 0) == 0 ? fd : -1;
}

int descriptors_next_pinned(unsigned first) {
  int lowest = -1;
  for (File *file = files; file < files + FILE_KINDS; file++) {
    int fd = file->pinned;
    struct stat status = {0};
    if (fd && (unsigned)fd >= first && (lowest < 0 || fd < lowest) && is_file(file, fd, &status))
      lowest = fd;
  }
  return lowest;
}

bool descriptor_is_pinned(int fd) {
  for (File *file = files; file < files + FILE_KINDS; file++)
    if (fd && file->pinned == fd) return descriptors_next_pinned((unsigned)fd) == fd;
  return false;
}

void descriptors_vacate(int fd) {
  for (File *file = files; file < files + FILE_KINDS; file++) {
    if (!fd || file->pinned != fd || !in_owner()) continue;
    struct stat status = {0};
    lock_take(&lock);
    if (valid_pin(file, &status) == fd) {
      file->pinned = copy_high(fd);
      sys(close, fd);
    }
    lock_release(&lock);
  }
}

static void move_to_user_directory(void) {
  File *own = &files[FILE_USER_DIRECTORY];
  if (!own_user_directory()) return;
  is_handed = true;
  descriptor_drop(FILE_DIRECTORY);
  files[FILE_DIRECTORY] = *own;
  *own = (File){0};
}

void descriptors_after_fork(void) {
  lock = (Lock){0};
  renumberings = 0;
  holds_low_number = false;
  owner_pid = sys(getpid);
  for (FileKind kind = FILE_TRACE; kind < FILE_KINDS; kind++) {
    descriptor_drop(kind);
    files[kind].name[0] = '\0';
  }
  move_to_user_directory();
}

void descriptors_release(void) {
  for (FileKind kind = 0; kind < FILE_KINDS; kind++) {
    descriptor_drop(kind);
    files[kind] = (File){0};
  }
  is_handed = confined = pinning = false;
}
