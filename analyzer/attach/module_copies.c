#include "attach/module_copies.h"

#include "base/error.h"
#include "base/files.h"
#include "common/file/directory.h"
#include "common/file/quota.h"
#include "common/format/pack.h"
#include "common/os/sys.h"
#include "control/mapped_modules.h"
#include "symbols/identity.h"

#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNFINISHED_NAME "unfinished"

/* A module with no build id is known by its size and its time. Returns 0 or an errno. */
static int fill(int fd, const ElfFile *file) {
  for (off_t done = 0; done < file->status.st_size;) {
    ssize_t sent = sendfile(fd, file->descriptor, &done, (size_t)(file->status.st_size - done));
    if (sent <= 0) return sent ? errno : EIO;
  }
  return futimens(fd, (struct timespec[]){file->status.st_atim, file->status.st_mtim}) ? errno : 0;
}

static uid_t owner_of(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 ? status.st_uid : geteuid();
}

/* A user may run a program and yet not be allowed to read it. */
static void give_if_readable(int fd, const ElfFile *original, uid_t user) {
  if (original->status.st_uid == user || original->status.st_mode & S_IROTH) give_to(fd, user);
}

static int copy_module(int folder, const MappedModule *module) {
  ModuleIdentity identity = mapped_module_identity(module);
  g_autofree char *name = module_identity_copy_name(&identity);
  if (faccessat(folder, name, F_OK, 0) == 0) return 0;
  if ((uint64_t)module->file->status.st_size > quota_share_of_disk(folder)) return ENOSPC;
  unlinkat(folder, UNFINISHED_NAME, 0);
  int fd = directory_create_file(folder, UNFINISHED_NAME, O_WRONLY);
  if (fd < 0) return -fd;
  int cause = fill(fd, module->file);
  give_if_readable(fd, module->file, owner_of(folder));
  close(fd);
  if (!cause && renameat(folder, UNFINISHED_NAME, folder, name) != 0) cause = errno;
  if (cause) unlinkat(folder, UNFINISHED_NAME, 0);
  return cause;
}

/* The directory may be another user's, so no link is followed. That user must be able to remove the
 * folder, and could swap it for another between a mkdir and a chown. */
static int open_folder(const Target *target) {
  setfsuid(owner_of(target->directory_fd));
  mkdirat(target->directory_fd, MODULES_FOLDER, S_IRWXU);
  setfsuid(geteuid());
  return sys_open(target->directory_fd, MODULES_FOLDER, O_DIRECTORY | O_NOFOLLOW);
}

bool module_copies_make(const Target *target, GError **error) {
  g_autofree char *thread = target_living_thread(target->pid, NULL);
  g_autoptr(GPtrArray) modules = thread ? mapped_modules_find(thread) : NULL;
  for (guint i = 0; modules && i < modules->len; i++) {
    const MappedModule *module = modules->pdata[i];
    if (!mapped_module_is_displaced(module) || mapped_module_is_named(module, RECORDER_NAME))
      continue;
    int folder = open_folder(target);
    int cause = folder < 0 ? -folder : copy_module(folder, module);
    if (folder >= 0) close(folder);
    if (cause)
      return fail(error, "cannot keep a copy of '%s', so reports may need --sysroot for names: %s",
                  module->path, g_strerror(cause));
  }
  return true;
}
