#include "control/target.h"

#include "base/error.h"
#include "base/proc_text.h"
#include "base/text.h"
#include "read/buffers.h"
#include "read/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HAS_STOPPED                                                                                \
  "the recording of process %d has stopped, as it does at its --max-size, so no scan can be "      \
  "added. `heapledger summary` says why. With -o, `snapshot` makes a new recording"

/* The head of the buffers file, as the process has mapped it. */
typedef struct {
  char *thread; /* The directory in /proc of a thread that is alive. */
  char *stem;   /* The path of its trace, without the suffix. */
  uint64_t inode;
  bool deleted;
} Sighting;

static void sighting_clear(Sighting *sighting) {
  g_free(sighting->thread);
  g_free(sighting->stem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sighting, sighting_clear)

static char *read_proc(int pid, const char *name) {
  g_autofree char *thread = g_strdup_printf("/proc/%d/task/%d", pid, pid);
  return g_strstrip(proc_text(thread, name, NULL));
}

int target_pid(int pid) {
  g_autofree char *name = read_proc(pid, "comm");
  g_autofree char *children = read_proc(pid, "children");
  int64_t child = 0;
  bool wraps = g_str_equal(name, "heapledger") &&
               g_ascii_string_to_signed(children, 10, 1, INT32_MAX, &child, NULL);
  return wraps ? (int)child : pid;
}

static void search_maps(const char *maps, Sighting *sighting) {
  g_autoptr(GRegex) pattern = g_regex_new("^\\S+ rw-s 0+ \\S+ (\\d+) +(/(?:.*/)?)\\" BUFFERS_PREFIX
                                          "(\\d+\\.\\d+)\\" BUFFERS_SUFFIX "( \\(deleted\\))?$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, maps, 0, &match)) return;
  g_autofree char *inode = g_match_info_fetch(match, 1);
  sighting->inode = g_ascii_strtoull(inode, NULL, 10);
  sighting->stem = g_match_info_expand_references(match, "\\2\\3", NULL);
  sighting->deleted = g_match_info_get_match_count(match) > 4;
}

/* The recorder itself removes the buffers file when it stops, and leaves the trace. */
static bool refuse_deleted(int pid, const Sighting *sighting, GError **error) {
  g_autofree char *trace = g_strconcat(sighting->stem, TRACE_SUFFIX, NULL);
  g_autofree char *in_container = g_strconcat(sighting->thread, "/root", trace, NULL);
  if (access(trace, F_OK) != 0 && access(in_container, F_OK) != 0)
    return fail(error, "the recording of process %d has been deleted", pid);
  return fail(error, HAS_STOPPED, pid);
}

/* A main thread that has ended shows no mappings, so each thread is tried. */
static bool look_at(int pid, Sighting *sighting, GError **error) {
  g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
  g_autoptr(GDir) directory = g_dir_open(tasks, 0, NULL);
  for (const char *tid; directory && (tid = g_dir_read_name(directory));) {
    g_autofree char *path = g_build_filename(tasks, tid, "maps", NULL);
    g_autofree char *maps = NULL;
    g_autoptr(GError) cause = NULL;
    g_file_get_contents(path, &maps, NULL, &cause);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_ACCES))
      return fail(error, "not allowed to look into process %d: try again as root", pid);
    if (!maps || !*maps) continue;
    sighting->thread = g_path_get_dirname(path);
    search_maps(maps, sighting);
    return true;
  }
  return fail(error, "no process %d is running", pid);
}

static bool find_buffers(int pid, Sighting *sighting, GError **error) {
  if (!look_at(pid, sighting, error)) return false;
  if (sighting->deleted) return refuse_deleted(pid, sighting, error);
  return sighting->stem || fail(error, "process %d is not being recorded", pid);
}

TargetKind target_kind(int pid) {
  g_auto(Sighting) sighting = {0};
  if (!look_at(target_pid(pid), &sighting, NULL) || !sighting.stem) return TARGET_UNTRACED;
  return sighting.deleted ? TARGET_STOPPED : TARGET_RECORDED;
}

char *target_living_thread(int pid, GError **error) {
  g_auto(Sighting) sighting = {0};
  return look_at(pid, &sighting, error) ? g_steal_pointer(&sighting.thread) : NULL;
}

GBytes *target_identity(int pid) {
  g_autofree char *thread = target_living_thread(pid, NULL);
  g_autofree char *path = thread ? g_build_filename(thread, "auxv", NULL) : NULL;
  char *vector = NULL;
  size_t bytes = 0;
  if (path) g_file_get_contents(path, &vector, &bytes, NULL);
  return g_bytes_new_take(vector, bytes);
}

/* The process's owner controls these names, and root may be the one who opens them. */
static int open_plain(const Target *target, const char *path, int flags, struct stat *status) {
  int fd = openat(target->directory_fd, text_base_name(path),
                  flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode))) return fd;
  close(fd);
  errno = EINVAL;
  return -1;
}

/* Returns 0 or an errno. */
static int open_files(Target *target, const char *stem, uint64_t inode) {
  struct stat buffers = {0};
  struct stat trace = {0};
  g_autofree char *trace_path = g_strconcat(stem, TRACE_SUFFIX, NULL);
  g_autofree char *buffers_path = buffers_path_of(trace_path);
  g_autofree char *directory = g_path_get_dirname(trace_path);
  if (target->directory_fd >= 0) close(target->directory_fd);
  target->directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (target->directory_fd < 0) return errno;
  int buffers_fd = open_plain(target, buffers_path, O_RDWR, &buffers);
  if (buffers_fd < 0) return errno;
  if (buffers.st_ino != inode || buffers.st_size < BUFFERS_HEAD_BYTES) {
    close(buffers_fd);
    return ESTALE;
  }
  target->buffers_fd = buffers_fd;
  target->buffers_inode = inode;
  target->trace_path = g_steal_pointer(&trace_path);
  target->trace_fd = open_plain(target, target->trace_path, O_WRONLY | O_APPEND, &trace);
  if (target->trace_fd < 0) return errno;
  return trace.st_uid == buffers.st_uid ? 0 : EPERM;
}

static int map_head(Target *target) {
  void *head =
      mmap(NULL, BUFFERS_HEAD_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, target->buffers_fd, 0);
  if (head == MAP_FAILED) return errno;
  target->head = head;
  return target->head->magic == BUFFERS_MAGIC ? 0 : EINVAL;
}

/* A directory that was handed to a container is a mount that no path leads to. */
static int open_by_descriptor(Target *target, const Sighting *sighting) {
  g_autofree char *path = g_build_filename(sighting->thread, "fd", NULL);
  g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);
  int cause = ENOENT;
  for (const char *fd;
       descriptors && target->buffers_fd < 0 && (fd = g_dir_read_name(descriptors));) {
    g_autofree char *stem = g_build_filename(path, fd, text_base_name(sighting->stem), NULL);
    cause = open_files(target, stem, sighting->inode);
  }
  return target->buffers_fd < 0 ? ENOENT : cause;
}

static bool attach(Target *target, const Sighting *sighting, GError **error) {
  int cause = open_files(target, sighting->stem, sighting->inode);
  if (target->buffers_fd < 0 && cause != EACCES) {
    g_autofree char *in_container = g_strconcat(sighting->thread, "/root", sighting->stem, NULL);
    cause = open_files(target, in_container, sighting->inode);
  }
  if (target->buffers_fd < 0 && cause != EACCES) cause = open_by_descriptor(target, sighting);
  if (!cause) cause = map_head(target);
  if (cause || !target->head)
    return fail(error, "cannot add to %s" TRACE_SUFFIX ": %s", sighting->stem, g_strerror(cause));
  return target->head->state == RECORDER_RECORDING || fail(error, HAS_STOPPED, target->pid);
}

Target *target_open(int pid, GError **error) {
  Target *target = g_new(Target, 1);
  *target = (Target){.pid = target_pid(pid), .directory_fd = -1, .trace_fd = -1, .buffers_fd = -1};
  g_auto(Sighting) sighting = {0};
  if (find_buffers(target->pid, &sighting, error) && attach(target, &sighting, error))
    return target;
  target_free(target);
  return NULL;
}

char *target_directory(const Target *target) { return recording_directory_of(target->trace_path); }

int target_open_newest_segment(const Target *target) {
  g_autofree char *path = target->trace_path ? segment_newest_path(target->trace_path) : NULL;
  if (g_strcmp0(path, target->trace_path) == 0) return target->trace_fd;
  struct stat first = {0}, newest = {0};
  int fd = open_plain(target, path, O_WRONLY | O_APPEND, &newest);
  if (fd < 0 || (fstat(target->trace_fd, &first) == 0 && newest.st_uid == first.st_uid)) return fd;
  close(fd);
  return -1;
}

bool target_is_current(const Target *target) {
  g_autoptr(GBytes) identity = target->identity ? target_identity(target->pid) : NULL;
  if (identity) return g_bytes_equal(identity, target->identity);
  g_auto(Sighting) sighting = {0};
  return find_buffers(target->pid, &sighting, NULL) && sighting.inode == target->buffers_inode;
}

void target_free(Target *target) {
  if (target->head) munmap(target->head, BUFFERS_HEAD_BYTES);
  if (target->trace_fd >= 0) close(target->trace_fd);
  if (target->buffers_fd >= 0) close(target->buffers_fd);
  if (target->directory_fd >= 0) close(target->directory_fd);
  g_free(target->trace_path);
  g_free(target);
}
