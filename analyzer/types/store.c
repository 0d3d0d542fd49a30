#include "types/store.h"

Type *types_add(Types *types, Type model) {
  model.id = types->all->len + 1;
  model.types = types;
  Type *type = g_memdup2(&model, sizeof model);
  g_ptr_array_add(types->all, type);
  return type;
}

/* They mostly come in order. */
void type_add_member(Type *type, Member member) {
  if (!type->members) type->members = g_array_new(false, false, sizeof(Member));
  guint place = type->members->len;
  while (place && g_array_index(type->members, Member, place - 1).offset > member.offset) place--;
  g_array_insert_val(type->members, place, member);
}

const char *types_format(Types *types, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return symbolizer_intern(types->symbolizer, text);
}

const Slot *types_intern_slot(Types *types, Slot slot) {
  Slot *known = g_hash_table_lookup(types->slots, &slot);
  if (!known) g_hash_table_add(types->slots, known = g_memdup2(&slot, sizeof slot));
  return known;
}
