#include "common/settings/obstacle.h"

#include "common/os/compiler.h"
#include "common/os/sys.h"
#include "common/os/text.h"

#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_INTERPRETERS = 4, START_BYTES = 256, MAX_SEGMENTS = 24, MAX_DYNAMIC_ENTRIES = 64 };

typedef struct {
  int fd;
  size_t count;
  ElfW(Phdr) segments[MAX_SEGMENTS];
} Program;

/* Returns how many whole items it read. */
static size_t read_items(int fd, void *items, size_t count, size_t size, uint64_t offset) {
  long bytes = sys(pread64, fd, items, count * size, offset);
  return bytes > 0 ? (size_t)bytes / size : 0;
}

static bool text_at_has(int fd, uint64_t offset, const char *const *parts, size_t count) {
  char text[64] = "";
  read_items(fd, text, sizeof text - 1, 1, offset);
  for (size_t i = 0; i < count; i++)
    if (strstr(text, parts[i])) return true;
  return false;
}

static const ElfW(Phdr) * find_segment(const Program *program, uint32_t type) {
  for (size_t i = 0; i < program->count; i++)
    if (program->segments[i].p_type == type) return &program->segments[i];
  return NULL;
}

static uint64_t file_offset(const Program *program, uint64_t address) {
  for (const ElfW(Phdr) *load = program->segments; load < program->segments + program->count;
       load++)
    if (load->p_type == PT_LOAD && address - load->p_vaddr < load->p_filesz)
      return load->p_offset + address - load->p_vaddr;
  return 0;
}

/* Whether the first dynamic entry with this tag names something that has one of `parts` in it. */
static bool first_name_has(const Program *program, int64_t tag, const char *const *parts,
                           size_t count) {
  const ElfW(Phdr) *dynamic = find_segment(program, PT_DYNAMIC);
  ElfW(Dyn) entries[MAX_DYNAMIC_ENTRIES] = {0};
  if (dynamic)
    read_items(program->fd, entries, COUNT_OF(entries), sizeof *entries, dynamic->p_offset);
  const ElfW(Dyn) *name = NULL;
  uint64_t strings = 0;
  for (const ElfW(Dyn) *entry = entries; entry < entries + COUNT_OF(entries) && entry->d_tag;
       entry++) {
    if (entry->d_tag == tag && !name) name = entry;
    if (entry->d_tag == DT_STRTAB) strings = file_offset(program, entry->d_un.d_ptr);
  }
  return name && strings && text_at_has(program->fd, strings + name->d_un.d_val, parts, count);
}

static Obstacle elf_obstacle(int fd, const ElfW(Ehdr) * header) {
  static const char *const loader[] = {"ld-linux", "ld.so", "ld-2."};
  static const char *const other_loader[] = {"ld-musl", "ld-uClibc", "ld64-uClibc"};
  static const char *const sanitizers[] = {"libasan", "libtsan", "liblsan", "libclang_rt."};
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != ARCH_ELF_MACHINE)
    return OBSTACLE_FOREIGN;
  Program program = {.fd = fd};
  program.count = read_items(fd, program.segments,
                             header->e_phnum < MAX_SEGMENTS ? header->e_phnum : MAX_SEGMENTS,
                             sizeof *program.segments, header->e_phoff);

  const ElfW(Phdr) *interpreter = find_segment(&program, PT_INTERP);
  if (!interpreter)
    return first_name_has(&program, DT_SONAME, loader, COUNT_OF(loader)) ? OBSTACLE_NONE
                                                                         : OBSTACLE_STATIC;
  if (text_at_has(fd, interpreter->p_offset, other_loader, COUNT_OF(other_loader)))
    return OBSTACLE_FOREIGN;
  /* A sanitizer's shared runtime has to come first. */
  return first_name_has(&program, DT_NEEDED, sanitizers, COUNT_OF(sanitizers)) ? OBSTACLE_SANITIZER
                                                                               : OBSTACLE_NONE;
}

/* The loader ignores LD_PRELOAD when exec raises the process's privileges. */
static bool is_privileged(const char *path, const struct stat *file) {
  uid_t user = (uid_t)sys(getuid);
  return (file->st_mode & S_ISUID && file->st_uid != user) ||
         (file->st_mode & S_ISGID && file->st_gid != (gid_t)sys(getgid)) ||
         (user != 0 && sys(getxattr, path, "security.capability", NULL, 0) > 0);
}

/* Leaves the file's first bytes in `start`, which `path` may point into. */
static Obstacle inspect(const char *path, char start[START_BYTES]) {
  struct stat file = {0};
  bool regular = sys(newfstatat, AT_FDCWD, path, &file, 0) == 0 && S_ISREG(file.st_mode);
  bool privileged = regular && is_privileged(path, &file);
  int fd = regular ? sys_open(AT_FDCWD, path, O_RDONLY) : -1;
  memset(start, 0, START_BYTES);
  if (fd < 0) return privileged ? OBSTACLE_PRIVILEGED : OBSTACLE_NONE;

  sys_read_text(fd, start, START_BYTES);
  ElfW(Ehdr) header;
  memcpy(&header, start, sizeof header);
  bool is_elf = memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  Obstacle obstacle = is_elf ? elf_obstacle(fd, &header) : OBSTACLE_NONE;
  sys(close, fd);
  return is_elf && privileged && !obstacle ? OBSTACLE_PRIVILEGED : obstacle;
}

Obstacle obstacle_of(const char *path) {
  char start[START_BYTES];
  for (int depth = 0; depth <= MAX_INTERPRETERS; depth++) {
    Obstacle obstacle = inspect(path, start);
    if (!after_prefix(start, "#!")) return obstacle;
    char *interpreter = start + 2 + strspn(start + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    path = interpreter;
  }
  return OBSTACLE_NONE;
}

static bool is_runnable(const char *path) {
  struct stat file = {0};
  return sys(newfstatat, AT_FDCWD, path, &file, 0) == 0 && S_ISREG(file.st_mode) &&
         sys(faccessat, AT_FDCWD, path, X_OK) == 0;
}

bool program_find(const char *name, const char *search_path, char *found, size_t capacity) {
  const char *next = strchr(name, '/') ? "" : search_path ?: "/bin:/usr/bin";
  do {
    size_t length = strcspn(next, ":");
    Text path = text_in(found, capacity);
    text_add_bytes(&path, next, length);
    text_add(&path, length ? "/" : "");
    text_add(&path, name);
    if (!path.overflowed && is_runnable(found)) return true;
    next += length;
  } while (*next++);
  return false;
}
