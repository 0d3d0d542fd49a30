#include "control/displaced_modules.h"

#include "base/text.h"
#include "common/format/pack.h"
#include "symbols/identity.h"

#include <stdio.h>
#include <unistd.h>

struct DisplacedModules {
  GHashTable *by_key; /* MappedModule *, by module_identity_key() */
  char *root;         /* Of the first process that had one. Its debug files are there. */
};

DisplacedModules *displaced_modules_new(void) {
  DisplacedModules *displaced = g_new0(DisplacedModules, 1);
  displaced->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, mapped_module_free);
  return displaced;
}

void displaced_modules_free(DisplacedModules *displaced) {
  g_hash_table_unref(displaced->by_key);
  g_free(displaced->root);
  g_free(displaced);
}

void displaced_modules_take(DisplacedModules *displaced, const char *thread, GPtrArray *modules) {
  for (guint i = modules->len; i-- > 0;) {
    const MappedModule *module = modules->pdata[i];
    if (!mapped_module_is_displaced(module)) continue;
    ModuleIdentity identity = mapped_module_identity(module);
    g_hash_table_insert(displaced->by_key, module_identity_key(&identity),
                        g_ptr_array_steal_index(modules, i));
    if (!displaced->root) displaced->root = g_build_filename(thread, "root", NULL);
  }
}

static void remove_path(void *path) {
  if (path) remove(path);
  g_free(path);
}

/* The symbolizer looks for a file by its name in each debug directory, and names may repeat. */
static void link_module(const MappedModule *module, GPtrArray *directories, GPtrArray *links) {
  char *directory = g_dir_make_tmp("heapledger.XXXXXX", NULL);
  if (!directory) return;
  g_ptr_array_add(directories, directory);
  g_autofree char *link = g_build_filename(directory, text_base_name(module->path), NULL);
  g_autofree char *file = g_strdup_printf("/proc/self/fd/%d", module->file->descriptor);
  if (symlink(file, link) == 0) g_ptr_array_add(links, g_steal_pointer(&link));
}

bool displaced_modules_pack(const DisplacedModules *displaced, const char *directory,
                            GError **error) {
  if (!displaced->root) return true;
  g_autoptr(GList) modules = g_hash_table_get_values(displaced->by_key);
  g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(remove_path);
  g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(remove_path);
  for (GList *item = modules; item; item = item->next) link_module(item->data, directories, links);
  g_ptr_array_add(directories, NULL);
  g_autoptr(Symbolizer) symbolizer = symbolizer_new(
      &(SymbolOptions){.sysroot = displaced->root, .debug_dirs = (char **)directories->pdata});
  for (GList *item = modules; item; item = item->next) {
    ModuleIdentity identity = mapped_module_identity(item->data);
    symbolizer_module(symbolizer, &identity);
  }
  PackTotals totals;
  g_autoptr(GBytes) pack = symbolizer_pack(symbolizer, &totals);
  g_autofree char *path = g_build_filename(directory, PACK_FILE_NAME, NULL);
  return pack_save(pack, path, geteuid(), true, error);
}
