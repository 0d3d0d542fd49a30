#include "symbols/locate.h"

#include "base/units.h"
#include "common/format/pack.h"
#include "symbols/debuginfod.h"
#include "symbols/identity.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define ADD_PATH(paths, ...) g_ptr_array_add(paths, g_build_filename(__VA_ARGS__, NULL))

/* tar and container layers keep a file's time only to the second. */
static bool same_time(struct timespec found, uint64_t recorded_ns) {
  return (uint64_t)found.tv_sec == recorded_ns / NS_PER_SECOND &&
         (found.tv_nsec == 0 || (uint64_t)found.tv_nsec == recorded_ns % NS_PER_SECOND);
}

static bool is_module(const ElfFile *file, const ModuleIdentity *identity) {
  if (identity->build_id_bytes)
    return elf_file_has_build_id(file, identity->build_id, identity->build_id_bytes);
  return (uint64_t)file->status.st_size == identity->file_size &&
         same_time(file->status.st_mtim, identity->mtime_ns);
}

static void add_recorded_path(GPtrArray *paths, const SymbolOptions *options, const char *path) {
  if (options->sysroot) ADD_PATH(paths, options->sysroot, path);
  ADD_PATH(paths, path);
}

/* A user's directory may hold a file by its bare name, or in a copy of the tree. */
static void add_debug_dir_paths(GPtrArray *paths, const SymbolOptions *options, const char *path) {
  g_autofree char *name = g_path_get_basename(path);
  for (char **dir = options->debug_dirs; dir && *dir; dir++) {
    ADD_PATH(paths, *dir, name);
    ADD_PATH(paths, *dir, path);
  }
}

static void add_debug_tree_paths(GPtrArray *paths, const SymbolOptions *options, const char *path) {
  add_debug_dir_paths(paths, options, path);
  g_autofree char *installed = g_build_filename(SYSTEM_DEBUG_DIR, path, NULL);
  add_recorded_path(paths, options, installed);
}

static void add_build_id_paths(GPtrArray *paths, const SymbolOptions *options,
                               const ModuleIdentity *identity) {
  if (!identity->build_id_bytes) return;
  g_autofree char *id = module_identity_build_id(identity);
  g_autofree char *path = g_strdup_printf(".build-id/%.2s/%s.debug", id, id + 2);
  add_debug_tree_paths(paths, options, path);
}

/* Where GDB looks for a debug file by name. */
static void add_named_paths(GPtrArray *paths, const SymbolOptions *options, const char *module_path,
                            const char *name) {
  g_autofree char *dir = g_path_get_dirname(module_path);
  g_autofree char *beside = g_build_filename(dir, name, NULL);
  g_autofree char *below = g_build_filename(dir, ".debug", name, NULL);
  add_recorded_path(paths, options, beside);
  add_recorded_path(paths, options, below);
  add_debug_tree_paths(paths, options, beside);
}

static ElfFile *open_if_module(const char *path, const ModuleIdentity *identity) {
  g_autoptr(ElfFile) file = elf_file_open(path);
  return file && is_module(file, identity) ? g_steal_pointer(&file) : NULL;
}

static ElfFile *download(const SymbolOptions *options, const ModuleIdentity *identity) {
  if (!options->debuginfod || !identity->build_id_bytes) return NULL;
  g_autofree char *path = debuginfod_fetch(identity->build_id, identity->build_id_bytes);
  return path ? open_if_module(path, identity) : NULL;
}

static void add_copy_paths(GPtrArray *paths, const SymbolOptions *options,
                           const ModuleIdentity *identity) {
  g_autofree char *name = module_identity_copy_name(identity);
  g_autoptr(GList) directories =
      options->recordings ? g_hash_table_get_keys(options->recordings) : NULL;
  for (const GList *item = directories; item; item = item->next)
    ADD_PATH(paths, item->data, MODULES_FOLDER, name);
}

ElfFile *locate_binary(const SymbolOptions *options, const ModuleIdentity *identity,
                       bool *changed) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  add_recorded_path(paths, options, identity->path);
  add_debug_dir_paths(paths, options, identity->path);
  add_copy_paths(paths, options, identity);
  for (guint i = 0; i < paths->len; i++) {
    g_autoptr(ElfFile) file = elf_file_open(paths->pdata[i]);
    if (file && is_module(file, identity)) return g_steal_pointer(&file);
    if (file) *changed = true;
  }
  g_autoptr(ElfFile) vdso = elf_file_open_vdso();
  return vdso && is_module(vdso, identity) ? g_steal_pointer(&vdso) : NULL;
}

static bool has_checksum(const ElfFile *file, uint32_t checksum) {
  size_t bytes = 0;
  const char *contents = elf_rawfile(file->elf, &bytes);
  return contents && libdeflate_crc32(0, contents, bytes) == checksum;
}

static GPtrArray *debug_file_paths(const SymbolOptions *options, const ModuleIdentity *identity,
                                   const ElfFile *binary, const char *link) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  add_build_id_paths(paths, options, identity);
  g_autofree char *name = g_path_get_basename(identity->path);
  g_autofree char *usual_link = g_strconcat(name, ".debug", NULL);
  add_named_paths(paths, options, identity->path, link ? link : usual_link);
  /* A library is loaded through a symbolic link, and its debug file lies beside the target. */
  g_autofree char *target = binary && link ? realpath(binary->path, NULL) : NULL;
  if (target) add_named_paths(paths, options, target, link);
  add_debug_dir_paths(paths, options, identity->path); /* A copy from before it was stripped. */
  return paths;
}

ElfFile *locate_debug_file(const SymbolOptions *options, const ModuleIdentity *identity,
                           const ElfFile *binary) {
  GElf_Word checksum = 0;
  const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
  g_autoptr(GPtrArray) paths = debug_file_paths(options, identity, binary, link);
  g_autoptr(ElfFile) names_only = NULL;
  for (guint i = 0; i < paths->len; i++) {
    g_autoptr(ElfFile) file = elf_file_open(paths->pdata[i]);
    if (!file) continue;
    bool belongs =
        identity->build_id_bytes ? is_module(file, identity) : link && has_checksum(file, checksum);
    if (!belongs) continue;
    if (elf_file_has_dwarf(file)) return g_steal_pointer(&file);
    if (!names_only && elf_file_section(file, ".symtab")) names_only = g_steal_pointer(&file);
  }
  ElfFile *downloaded = download(options, identity);
  return downloaded ? downloaded : g_steal_pointer(&names_only);
}

ElfFile *locate_shared_debug_file(const SymbolOptions *options, const ModuleIdentity *link,
                                  const ElfFile *debug_file) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  add_build_id_paths(paths, options, link);
  add_recorded_path(paths, options, link->path);
  add_debug_dir_paths(paths, options, link->path);
  g_autofree char *target = realpath(debug_file->path, NULL);
  if (target) add_named_paths(paths, options, target, link->path);
  for (guint i = 0; i < paths->len; i++) {
    ElfFile *file = open_if_module(paths->pdata[i], link);
    if (file) return file;
  }
  return download(options, link);
}
