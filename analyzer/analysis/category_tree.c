#include "analysis/category_tree.h"

#include <string.h>

static void category_free(void *data) {
  Category *category = data;
  if (category) g_free(category->path);
  g_free(category);
}

CategoryTree *category_tree_new(void) {
  CategoryTree *tree = g_new(CategoryTree, 1);
  tree->all = g_ptr_array_new_with_free_func(category_free);
  tree->by_path = g_hash_table_new(g_str_hash, g_str_equal);
  g_ptr_array_add(tree->all, NULL);
  category_at(tree, category_tree_add(tree, "Unknown"))->code = CATEGORY_FIRST_BUILT_IN_CODE;
  category_at(tree, category_tree_add(tree, "Loader"))->code = CATEGORY_FIRST_BUILT_IN_CODE + 1;
  category_tree_use(tree, CATEGORY_UNKNOWN);
  category_tree_use(tree, CATEGORY_LOADER);
  return tree;
}

void category_tree_free(CategoryTree *tree) {
  g_hash_table_unref(tree->by_path);
  g_ptr_array_unref(tree->all);
  g_free(tree);
}

CategoryId category_tree_find(const CategoryTree *tree, const char *path) {
  const Category *category = g_hash_table_lookup(tree->by_path, path);
  return category ? category->id : NO_CATEGORY;
}

static CategoryId add_child(CategoryTree *tree, CategoryId parent_id, const char *given) {
  g_autofree char *name = g_utf8_make_valid(given, -1);
  if (!*g_strstrip(name)) return parent_id;
  const Category *parent = category_at(tree, parent_id);
  g_autofree char *path = parent ? g_strconcat(parent->path, "/", name, NULL) : g_strdup(name);
  CategoryId known = category_tree_find(tree, path);
  unsigned depth = parent ? parent->depth + 1 : 0;
  if (known || depth >= MAX_CATEGORY_DEPTH || tree->all->len >= MAX_CATEGORIES)
    return known ?: parent_id;

  Category *category = g_new(Category, 1);
  *category = (Category){.id = (CategoryId)tree->all->len,
                         .parent = parent_id,
                         .code = g_str_hash(path) | CATEGORY_FIRST_BUILT_IN_CODE,
                         .depth = depth,
                         .name = path + strlen(path) - strlen(name)};
  category->path = g_steal_pointer(&path);
  g_ptr_array_add(tree->all, category);
  g_hash_table_insert(tree->by_path, category->path, category);
  return category->id;
}

CategoryId category_tree_add_child(CategoryTree *tree, CategoryId parent, const char *name) {
  return add_child(tree, parent, name) ?: CATEGORY_UNKNOWN;
}

CategoryId category_tree_add(CategoryTree *tree, const char *path) {
  CategoryId id = NO_CATEGORY;
  g_auto(GStrv) names = g_strsplit(path, "/", 0);
  for (char **name = names; *name; name++) id = add_child(tree, id, *name);
  return id ?: CATEGORY_UNKNOWN;
}

void category_tree_use(CategoryTree *tree, CategoryId id) {
  for (; id != NO_CATEGORY; id = category_at(tree, id)->parent)
    category_at(tree, id)->in_use = true;
}

void category_tree_declare(CategoryTree *tree, DeclaredCategory declared) {
  if (declared.code) category_at(tree, declared.id)->code = declared.code;
  category_tree_use(tree, declared.id);
}

void category_tree_archive(CategoryTree *tree, Archive *archive) {
  uint32_t count = archive_count(archive, tree->all->len);
  for (uint32_t id = 1; id < count; id++) {
    Category saved = archive->loading ? (Category){.name = ""} : *category_at(tree, id);
    g_autofree char *name = g_strdup(saved.name);
    archive_text(archive, &name);
    ARCHIVE(archive, saved.parent);
    if (!archive_require(archive, saved.parent < id && add_child(tree, saved.parent, name) == id))
      return;
  }
}
