#include "control/mapped_modules.h"

#include "base/files.h"
#include "common/os/clock.h"
#include "common/os/elf_notes.h"
#include "common/os/text.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096 };

typedef struct {
  const char *thread;
  char *program, *maps;
  int memory_fd;
} Finder;

typedef struct {
  uint64_t start, end, inode;
  char *path;
} FirstMapping;

void mapped_module_free(void *data) {
  MappedModule *module = data;
  g_free(module->path);
  g_byte_array_unref(module->build_id);
  g_clear_pointer(&module->file, elf_file_close);
  g_free(module);
}

bool mapped_module_is_named(const MappedModule *module, const char *prefix) {
  return g_str_has_prefix(path_base(module->path), prefix);
}

bool mapped_module_is_displaced(const MappedModule *module) {
  return module->file && !g_str_equal(module->file->path, module->path);
}

bool mapped_module_is_glibc(const MappedModule *module) { return path_is_glibc(module->path); }

bool mapped_module_is_loader(const MappedModule *module) {
  return mapped_module_is_named(module, "ld-linux") || mapped_module_is_named(module, "ld-2.");
}

ModuleIdentity mapped_module_identity(const MappedModule *module) {
  struct stat file = module->file ? module->file->status : (struct stat){0};
  return (ModuleIdentity){module->path, module->build_id->data, module->build_id->len,
                          (uint64_t)file.st_size, timespec_ns(file.st_mtim)};
}

static char *without_deleted(char *path) {
  if (g_str_has_suffix(path, DELETED)) path[strlen(path) - strlen(DELETED)] = '\0';
  return path;
}

char *mapped_program_path(const char *thread) {
  g_autofree char *link = g_build_filename(thread, "exe", NULL);
  return without_deleted(g_file_read_link(link, NULL) ?: g_strdup(""));
}

static bool read_memory(const Finder *finder, void *to, uint64_t address, size_t bytes) {
  return pread(finder->memory_fd, to, bytes, (off_t)address) == (ssize_t)bytes;
}

static void read_notes(const Finder *finder, MappedModule *module, const Elf64_Phdr *segment) {
  uint8_t notes[MOST_NOTE_BYTES];
  size_t bytes = MIN(segment->p_filesz, sizeof notes);
  if (!read_memory(finder, notes, module->bias + segment->p_vaddr, bytes)) return;
  GnuNote id = gnu_note(segment, notes, bytes, NT_GNU_BUILD_ID);
  module->is_for_glibc |= gnu_note(segment, notes, bytes, NT_GNU_ABI_TAG).value != NULL;
  if (id.value && !module->build_id->len) g_byte_array_append(module->build_id, id.value, id.bytes);
}

/* False if it is no module. */
static bool read_segments(const Finder *finder, MappedModule *module) {
  Elf64_Ehdr header;
  Elf64_Phdr segments[MOST_SEGMENTS];
  if (!read_memory(finder, &header, module->start, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_phnum > MOST_SEGMENTS ||
      !read_memory(finder, segments, module->start + header.e_phoff,
                   header.e_phnum * sizeof *segments))
    return false;
  for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
    if (segment->p_type != PT_LOAD) continue;
    if (!module->end) module->bias = module->start - (segment->p_vaddr - segment->p_offset);
    module->end = module->bias + segment->p_vaddr + segment->p_memsz;
  }
  for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++)
    if (segment->p_type == PT_NOTE) read_notes(finder, module, segment);
  return module->end > module->start;
}

/* A link in a container is followed from our own root. It could pass off a file of the host's as a
 * module, and have that copied to where the container can read it. */
static bool lies_in_root(const Finder *finder, const char *path, const ElfFile *file) {
  g_autofree char *root = g_build_filename(finder->thread, "root", NULL);
  int fd = open_without_links(root, path, O_PATH);
  if (fd < 0) return false;
  struct stat inside;
  bool is_same = fstat(fd, &inside) == 0 && inside.st_dev == file->status.st_dev &&
                 inside.st_ino == file->status.st_ino;
  close(fd);
  return is_same;
}

/* Only root may open the last, and only the process's own directory has it. */
static ElfFile *open_file(const Finder *finder, const FirstMapping *mapping,
                          const MappedModule *module) {
  g_autofree char *in_root = g_strconcat(finder->thread, "/root", mapping->path, NULL);
  g_autofree char *program = g_strconcat(finder->thread, "/exe", NULL);
  g_autofree char *mapped = g_strdup_printf("%s/../../map_files/%" PRIx64 "-%" PRIx64,
                                            finder->thread, mapping->start, mapping->end);
  const char *paths[] = {mapping->path, in_root, program, mapped};
  const GByteArray *id = module->build_id;
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autoptr(ElfFile) file = elf_file_open(paths[i]);
    if (!file || (paths[i] == in_root && !lies_in_root(finder, mapping->path, file))) continue;
    if (id->len ? elf_file_has_build_id(file, id->data, id->len)
                : file->status.st_ino == mapping->inode)
      return g_steal_pointer(&file);
  }
  return NULL;
}

static void add_module(const Finder *finder, const FirstMapping *mapping, GPtrArray *modules) {
  MappedModule *module = g_new(MappedModule, 1);
  *module = (MappedModule){.start = mapping->start,
                           .path = g_strdup(mapping->path),
                           .build_id = g_byte_array_new(),
                           .is_program = g_str_equal(mapping->path, finder->program)};
  if (!read_segments(finder, module)) return mapped_module_free(module);
  module->file = open_file(finder, mapping, module);
  g_ptr_array_add(modules, module);
}

static uint64_t fetch_number(const GMatchInfo *match, int group, guint base) {
  g_autofree char *digits = g_match_info_fetch(match, group);
  return g_ascii_strtoull(digits, NULL, base);
}

/* A file that is only data has no code mapped. To read it would bring a page into memory. */
static GHashTable *find_files_with_code(const char *maps) {
  GHashTable *inodes = g_hash_table_new(NULL, NULL);
  g_autoptr(GRegex) pattern =
      g_regex_new("^\\S+ ..xp \\S+ \\S+ (\\d+) +/", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(pattern, maps, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    g_hash_table_add(inodes, GSIZE_TO_POINTER(fetch_number(match, 1, 10)));
  return inodes;
}

static void add_modules(const Finder *finder, GPtrArray *modules) {
  g_autoptr(GHashTable) with_code = find_files_with_code(finder->maps);
  g_autoptr(GRegex) pattern = g_regex_new("^(\\w+)-(\\w+) r..p 0+ \\S+ (\\d+) +(/.*)$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(pattern, finder->maps, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *path = without_deleted(g_match_info_fetch(match, 4));
    FirstMapping mapping = {fetch_number(match, 1, 16), fetch_number(match, 2, 16),
                            fetch_number(match, 3, 10), path};
    const MappedModule *last = modules->len ? modules->pdata[modules->len - 1] : NULL;
    /* A small file's later segments may start on its first page too. */
    bool is_part = last && mapping.start < last->end && g_str_equal(path, last->path);
    if (!is_part && g_hash_table_contains(with_code, GSIZE_TO_POINTER(mapping.inode)))
      add_module(finder, &mapping, modules);
  }
}

GPtrArray *mapped_modules_find(const char *thread) {
  GPtrArray *modules = g_ptr_array_new_with_free_func(mapped_module_free);
  g_autofree char *maps_path = g_build_filename(thread, "maps", NULL);
  g_autofree char *memory_path = g_build_filename(thread, "mem", NULL);
  Finder finder = {thread, mapped_program_path(thread),
                   .memory_fd = open(memory_path, O_RDONLY | O_CLOEXEC)};
  if (g_file_get_contents(maps_path, &finder.maps, NULL, NULL)) add_modules(&finder, modules);
  if (finder.memory_fd >= 0) close(finder.memory_fd);
  g_free(finder.program);
  g_free(finder.maps);
  return modules;
}
