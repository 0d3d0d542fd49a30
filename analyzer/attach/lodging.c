#include "attach/lodging.h"

#include "base/error.h"
#include "base/output_file.h"
#include "base/proc_text.h"
#include "common/file/directory.h"
#include "common/format/container.h"
#include "common/os/sys.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Newer than the headers of some systems that we build on. They are the same on every CPU. */
enum { NUMBER_OF_OPEN_TREE = 428, AS_A_NEW_MOUNT = 1 };

typedef struct {
  const char *thread, *root, *recording, *library;
  int directory;
  uid_t user;
  bool is_peer; /* It may use the files that we may. */
} Guest;

/* `-o /proc/PID/root/PATH` names a directory of the process's own. */
static const char *path_inside(const Guest *guest) {
  const char *path = guest->recording;
  const char *rest = g_str_has_prefix(path, "/proc/") ? strstr(path, "/root/") : NULL;
  rest = rest ? rest + strlen("/root") : path;
  g_autofree char *inside = g_strconcat(guest->root, rest, NULL);
  return is_same_file(path, inside) && access(inside, W_OK) == 0 ? rest : NULL;
}

/* LD_PRELOAD, by which its children get the library, has no way to quote a separator. */
static bool can_load_original(const Guest *guest) {
  g_autofree char *inside = g_strconcat(guest->root, guest->library, NULL);
  return is_same_file(guest->library, inside) && !strpbrk(guest->library, ": ") &&
         (guest->is_peer || path_is_open_to_all(guest->library));
}

/* The number of its mount namespace, or 0 if that is ours. */
static uint64_t container_of(const Guest *guest) {
  g_autofree char *mounts = g_build_filename(guest->thread, "ns", "mnt", NULL);
  struct stat status;
  return is_same_file(mounts, "/proc/self/ns/mnt") || stat(mounts, &status) ? 0 : status.st_ino;
}

static bool refuse(const Guest *guest, int cause, GError **error) {
  return fail(error, "cannot prepare '%s': %s", guest->recording, g_strerror(cause));
}

static bool add_subdirectory(Lodging *lodging, const Guest *guest, GError **error) {
  uint64_t container = container_of(guest);
  char name[IMAGE_NAME_BYTES];
  user_directory_name(name, guest->user, container);
  int fd = lodging->directory = directory_open_for_user(guest->directory, guest->user, container);
  if (fd == -EEXIST)
    return fail(error, "someone else may write to '%s/%s'. Give -o a new directory",
                guest->recording, name);
  if (fd < 0) return refuse(guest, -fd, error);
  lodging->subdirectory = g_build_filename(guest->recording, name, NULL);
  if (!container && is_same_file(guest->root, "/")) return true;
  lodging->directory =
      (int)syscall(NUMBER_OF_OPEN_TREE, fd, "", AT_EMPTY_PATH | AS_A_NEW_MOUNT | O_CLOEXEC);
  close(fd);
  return lodging->directory >= 0 ||
         fail(error,
              "the process does not see '%s', and only root can hand that to it. Give -o a "
              "directory under %s",
              guest->recording, guest->root);
}

static bool furnish(Lodging *lodging, const Guest *guest, GError **error) {
  if (guest->is_peer) lodging->path = g_strdup(path_inside(guest));
  if (lodging->path)
    lodging->directory = fcntl(guest->directory, F_DUPFD_CLOEXEC, 0);
  else if (!add_subdirectory(lodging, guest, error))
    return false;
  if (can_load_original(guest)) {
    lodging->library = g_strdup(guest->library);
    return true;
  }
  lodging->library = g_build_filename(lodging->path ?: "", RECORDER_COPY, NULL);
  lodging->made_copy = faccessat(lodging->directory, RECORDER_FOLDER, F_OK, 0) != 0;
  int cause = -directory_add_recorder(lodging->directory, guest->library);
  return !cause || refuse(guest, cause, error);
}

/* A hardened service may be root, and yet be kept out of other users' directories. */
static bool overrides_modes(const char *status) {
  const char *line = strstr(status, "\nCapEff:");
  return line && g_ascii_strtoull(line + strlen("\nCapEff:"), NULL, 16) >> CAP_DAC_OVERRIDE & 1;
}

Lodging *lodging_make(const char *thread, const char *recording, const char *library,
                      GError **error) {
  g_autofree char *root = g_build_filename(thread, "root", NULL);
  g_autofree char *status = proc_text(thread, "status", NULL);
  Guest guest = {thread,
                 root,
                 recording,
                 library,
                 sys_open(AT_FDCWD, recording, O_PATH),
                 .user = (uid_t)proc_status_number(status, "\nUid:")};
  guest.is_peer = guest.user == geteuid() && (guest.user != 0 || overrides_modes(status));
  g_autoptr(Lodging) lodging = g_new(Lodging, 1);
  *lodging = (Lodging){.directory = -1};
  bool furnished = furnish(lodging, &guest, error);
  close(guest.directory);
  if (!furnished) lodging_undo(lodging);
  return furnished ? g_steal_pointer(&lodging) : NULL;
}

void lodging_undo(const Lodging *lodging) {
  if (lodging->made_copy) directory_remove_recorder(lodging->directory);
  if (lodging->subdirectory) rmdir(lodging->subdirectory);
}

void lodging_free(Lodging *lodging) {
  if (lodging->directory >= 0) close(lodging->directory);
  g_free(lodging->path);
  g_free(lodging->library);
  g_free(lodging->subdirectory);
  g_free(lodging);
}
