/* The types of a packed recording. See docs/symbols.md. */
#include "common/format/pack.h"
#include "types/store.h"
#include "types/types.h"

#define MEMBER_FORMAT "(stu)"
#define TYPE_FORMAT "(uusttua" MEMBER_FORMAT ")"
#define ANSWER_FORMAT "(ayuu)"
#define PACK_FORMAT "(sa" TYPE_FORMAT "a" ANSWER_FORMAT ")"

static uint32_t id_of(const Type *type) { return type ? type->id : 0; }

static void add_type(GVariantBuilder *all, const Type *type) {
  g_auto(GVariantBuilder) members = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" MEMBER_FORMAT));
  for (guint i = 0; type->members && i < type->members->len; i++) {
    const Member *member = &g_array_index(type->members, Member, i);
    g_variant_builder_add(&members, MEMBER_FORMAT, member->name ?: "", member->offset,
                          member->type->id);
  }
  g_variant_builder_add(all, TYPE_FORMAT, type->kind, type->flags, type->name ?: "", type->bytes,
                        type->spare_bytes, id_of(type->target), &members);
}

static void add_answers(GVariantBuilder *all, GHashTable *answers, GHashTable *except) {
  GHashTableIter next;
  g_hash_table_iter_init(&next, answers);
  for (void *question, *value; g_hash_table_iter_next(&next, &question, &value);) {
    const Answer *answer = value;
    if ((answer->type || answer->detail) && !(except && g_hash_table_contains(except, question)))
      g_variant_builder_add(all, "(^ayuu)", question, id_of(answer->type), answer->detail);
  }
}

GBytes *types_pack(Types *types) {
  g_auto(GVariantBuilder) all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" TYPE_FORMAT));
  g_auto(GVariantBuilder) answers = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" ANSWER_FORMAT));
  for (guint i = 0; i < types->all->len; i++) add_type(&all, types->all->pdata[i]);
  add_answers(&answers, types->answers, NULL);
  add_answers(&answers, types->packed, types->answers);
  g_autoptr(GVariant) pack =
      g_variant_ref_sink(g_variant_new(PACK_FORMAT, TYPE_PACK_MAGIC, &all, &answers));
  return g_variant_get_data_as_bytes(pack);
}

/* ---- Reading --------------------------------------------------------------------------------- */

typedef struct {
  Types *types;
  guint first, count; /* Its types among all. */
} Loader;

static Type *type_with_id(const Loader *loader, uint32_t id) {
  return id && id <= loader->count ? loader->types->all->pdata[loader->first + id - 1] : NULL;
}

static void load_type(const Loader *loader, Type *type, GVariant *saved) {
  Symbolizer *symbolizer = loader->types->symbolizer;
  g_autoptr(GVariantIter) members = NULL;
  const char *name = NULL;
  uint32_t kind = 0, id = 0;
  g_variant_get(saved, "(uu&sttua" MEMBER_FORMAT ")", &kind, &type->flags, &name, &type->bytes,
                &type->spare_bytes, &id, &members);
  type->kind = kind < TYPE_KIND_COUNT ? kind : TYPE_PLAIN;
  type->name = symbolizer_intern(symbolizer, name);
  type->bytes = MIN(type->bytes, ANY_SPARE_BYTES);
  type->spare_bytes = MIN(type->spare_bytes, ANY_SPARE_BYTES);
  type->target = type_with_id(loader, id);
  for (uint64_t offset = 0; g_variant_iter_next(members, "(&stu)", &name, &offset, &id);)
    if (type_with_id(loader, id))
      type_add_member(
          type, (Member){symbolizer_intern(symbolizer, name), offset, type_with_id(loader, id)});
}

static bool load(Types *types, GBytes *bytes) {
  g_autoptr(GVariant) pack =
      g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACK_FORMAT), bytes, false));
  if (!g_variant_is_normal_form(pack)) return false;
  const char *magic = NULL;
  g_autoptr(GVariant) saved = NULL;
  g_autoptr(GVariantIter) answers = NULL;
  g_variant_get(pack, "(&s@a" TYPE_FORMAT "a" ANSWER_FORMAT ")", &magic, &saved, &answers);
  if (!g_str_equal(magic, TYPE_PACK_MAGIC)) return false;
  Loader loader = {types, types->all->len, (guint)g_variant_n_children(saved)};
  for (guint i = 0; i < loader.count; i++) types_add(types, (Type){0});
  for (guint i = 0; i < loader.count; i++) {
    g_autoptr(GVariant) one = g_variant_get_child_value(saved, i);
    load_type(&loader, type_with_id(&loader, i + 1), one);
  }
  char *question = NULL;
  for (uint32_t id = 0, detail = 0;
       g_variant_iter_next(answers, "(^ayuu)", &question, &id, &detail);)
    g_hash_table_insert(types->packed, question,
                        g_memdup2(&(Answer){type_with_id(&loader, id), detail}, sizeof(Answer)));
  return true;
}

void types_use_pack(Types *types, const char *directory, Warnings *warnings) {
  if (!g_hash_table_insert(types->directories, g_strdup(directory), NULL)) return;
  g_autofree char *path = g_build_filename(directory, TYPE_PACK_FILE_NAME, NULL);
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return;
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
  g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
  if (!bytes || !load(types, bytes))
    warnings_add(warnings, "%s is unreadable, damaged or from a later version, so it was ignored.",
                 path);
}
