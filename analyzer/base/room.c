#include "base/room.h"

#include "base/proc_text.h"
#include "common/os/arithmetic.h"

#include <string.h>

enum { KIB = 1024, NEVER_OVERCOMMIT = 2 };

/* The names in a cgroup's directory. */
typedef struct {
  const char *file_system;
  const char *limits[2];
  const char *usage;
  const char *caches[2]; /* In memory.stat, in the order in which the kernel takes them back. */
} Dialect;

static const Dialect FIRST_VERSION = {"cgroup",
                                      {"memory.limit_in_bytes"},
                                      "memory.usage_in_bytes",
                                      {"total_inactive_file ", "total_active_file "}};
static const Dialect SECOND_VERSION = {
    "cgroup2", {"memory.max", "memory.high"}, "memory.current", {"inactive_file ", "active_file "}};

struct Room {
  char *proc, *process;
  const Dialect *dialect;
  GPtrArray *cgroups; /* The directories of its own, and of those around that. */
};

static bool lists_memory(const char *names) {
  g_auto(GStrv) list = g_strsplit(names, ",", -1);
  return g_strv_contains((const char *const *)list, "memory");
}

/* Lines are NUMBER:CONTROLLERS:PATH. The second version has the controllers that no line names. */
static char *find_cgroup(Room *room) {
  g_autofree char *text = proc_text(room->process, "cgroup", NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  char *path = NULL;
  for (char **line = lines; *line && room->dialect != &FIRST_VERSION; line++) {
    g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
    if (g_strv_length(parts) != 3 || (*parts[1] && !lists_memory(parts[1]))) continue;
    room->dialect = *parts[1] ? &FIRST_VERSION : &SECOND_VERSION;
    g_free(path);
    path = g_strdup(parts[2]);
  }
  return path;
}

/* What is left of `path` below `root`, or NULL. One outside our namespace starts with `..`. */
static const char *path_below(const char *root, const char *path) {
  size_t bytes = g_str_equal(root, "/") ? 0 : strlen(root);
  if (strncmp(path, root, bytes) || (path[bytes] && path[bytes] != '/')) return NULL;
  return g_str_has_prefix(path + bytes, "/..") ? NULL : path + bytes;
}

static void add_cgroups(Room *room, const char *mount_point, const char *below) {
  g_autofree char *rest = g_strdup(g_str_equal(below, "/") ? "" : below);
  for (char *end = strchr(rest, '\0'); end; end = strrchr(rest, '/')) {
    *end = '\0';
    g_ptr_array_add(room->cgroups, g_strconcat(mount_point, rest, NULL));
  }
}

/* ID PARENT DEVICE ROOT MOUNT_POINT ... - FILE_SYSTEM SOURCE OPTIONS */
static void try_mount(Room *room, const char *line, const char *path) {
  enum { ROOT = 3, MOUNT_POINT = 4, FROM_TYPE = 3 };
  g_auto(GStrv) words = g_strsplit(line, " ", -1);
  guint count = g_strv_length(words);
  if (count <= MOUNT_POINT + FROM_TYPE ||
      !g_str_equal(words[count - FROM_TYPE], room->dialect->file_system) ||
      (room->dialect == &FIRST_VERSION && !lists_memory(words[count - 1])))
    return;
  g_autofree char *root = g_strcompress(words[ROOT]);
  g_autofree char *mount_point = g_strcompress(words[MOUNT_POINT]);
  const char *below = path_below(root, path);
  g_autofree char *own = below ? g_strconcat(mount_point, below, "/cgroup.procs", NULL) : NULL;
  if (own && g_file_test(own, G_FILE_TEST_EXISTS)) add_cgroups(room, mount_point, below);
}

/* Returns whether it has no cgroup, or that is in sight. */
static bool find_cgroups(Room *room) {
  g_autofree char *path = find_cgroup(room);
  g_autofree char *mounts = proc_text(room->proc, "self/mountinfo", NULL);
  g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
  for (char **line = lines; path && *line && !room->cgroups->len; line++)
    try_mount(room, *line, path);
  return !path || room->cgroups->len;
}

static Room *room_new(const char *proc, char *process) {
  Room *room = g_new(Room, 1);
  *room = (Room){g_strdup(proc), process, &SECOND_VERSION, g_ptr_array_new_with_free_func(g_free)};
  return room;
}

Room *room_find(const char *proc, int pid) {
  g_autoptr(Room) room = room_new(proc, g_strdup_printf("%s/%d", proc, pid));
  return find_cgroups(room) ? g_steal_pointer(&room) : NULL;
}

void room_free(Room *room) {
  g_free(room->proc);
  g_free(room->process);
  g_ptr_array_unref(room->cgroups);
  g_free(room);
}

typedef enum { SPARE_IS_INACTIVE = 1, SPARE_IS_ALL_CACHED } Spare; /* How many of `caches`. */

/* memory.stat is slow to read, so only a cgroup that may have less than `least` is asked. */
static uint64_t least_with(const Dialect *dialect, const char *cgroup, Spare spare,
                           uint64_t least) {
  uint64_t limit = UINT64_MAX;
  for (size_t i = 0; i < G_N_ELEMENTS(dialect->limits) && dialect->limits[i]; i++) {
    uint64_t next = proc_number(cgroup, dialect->limits[i], "", UINT64_MAX);
    limit = MIN(limit, next);
  }
  uint64_t used = limit == UINT64_MAX ? 0 : proc_number(cgroup, dialect->usage, "", limit);
  if (excess(limit, used) >= least) return least;
  for (size_t i = 0; i < spare; i++)
    used = excess(used, proc_number(cgroup, "memory.stat", dialect->caches[i], 0));
  return MIN(least, excess(limit, used));
}

static uint64_t least_room(const Room *room, Spare spare, uint64_t kib_if_unknown) {
  uint64_t least = proc_number(room->proc, "meminfo", "MemAvailable:", kib_if_unknown) * KIB;
  for (guint i = 0; i < room->cgroups->len; i++)
    least = least_with(room->dialect, room->cgroups->pdata[i], spare, least);
  return least;
}

uint64_t room_bytes(const Room *room) { return least_room(room, SPARE_IS_INACTIVE, 0); }

uint64_t room_of_self(const char *proc) {
  g_autoptr(Room) room = room_new(proc, g_build_filename(proc, "self", NULL));
  find_cgroups(room);
  return least_room(room, SPARE_IS_ALL_CACHED, UINT64_MAX / KIB);
}

/* The process must be left as much again as its fork takes. */
bool room_is_committed(const Room *room) {
  if (proc_number(room->proc, "sys/vm/overcommit_memory", "", 0) != NEVER_OVERCOMMIT) return false;
  return excess(proc_number(room->proc, "meminfo", "CommitLimit:", 0),
                proc_number(room->proc, "meminfo", "Committed_AS:", 0)) <
         2 * proc_number(room->process, "status", "VmData:", 0);
}
