#include "host/jvm.h"

#include "host/dynamic.h"

#include <string.h>

bool jvm_is_in(const struct link_map *module) {
  return dynamic_symbol(module, "gHotSpotVMStructs");
}

static uintptr_t word_at(uintptr_t address) { return address ? *(const uintptr_t *)address : 0; }

static uintptr_t exported(const struct link_map *jvm, const char *name) {
  return word_at((uintptr_t)dynamic_symbol(jvm, name));
}

static bool has_text(uintptr_t address, const char *wanted) {
  const char *text = (const char *)word_at(address);
  return text && strcmp(text, wanted) == 0;
}

/* A column of the row that describes a field of JVMFlag, or 0. */
static uintptr_t flag_field(const struct link_map *jvm, const char *field, const char *column) {
  uintptr_t type = exported(jvm, "gHotSpotVMStructEntryTypeNameOffset");
  uintptr_t name = exported(jvm, "gHotSpotVMStructEntryFieldNameOffset");
  uintptr_t stride = exported(jvm, "gHotSpotVMStructEntryArrayStride");
  for (uintptr_t row = exported(jvm, "gHotSpotVMStructs"); row && stride && word_at(row + type);
       row += stride)
    if (has_text(row + type, "JVMFlag") && has_text(row + name, field))
      return word_at(row + exported(jvm, column));
  return 0;
}

static uintptr_t flag_bytes(const struct link_map *jvm) {
  uintptr_t type = exported(jvm, "gHotSpotVMTypeEntryTypeNameOffset");
  uintptr_t stride = exported(jvm, "gHotSpotVMTypeEntryArrayStride");
  for (uintptr_t row = exported(jvm, "gHotSpotVMTypes"); row && stride && word_at(row + type);
       row += stride)
    if (has_text(row + type, "JVMFlag"))
      return word_at(row + exported(jvm, "gHotSpotVMTypeEntrySizeOffset"));
  return 0;
}

bool jvm_flag_is_set(const struct link_map *jvm, const char *name) {
  static const char of_static[] = "gHotSpotVMStructEntryAddressOffset";
  static const char of_member[] = "gHotSpotVMStructEntryOffsetOffset";
  uintptr_t flag = word_at(flag_field(jvm, "flags", of_static));
  uintptr_t count = word_at(flag_field(jvm, "numFlags", of_static));
  uintptr_t name_offset = flag_field(jvm, "_name", of_member);
  uintptr_t value_offset = flag_field(jvm, "_addr", of_member);
  uintptr_t bytes = flag_bytes(jvm);
  for (; flag && count && name_offset != value_offset; count--, flag += bytes)
    if (has_text(flag + name_offset, name)) return *(const bool *)word_at(flag + value_offset);
  return false;
}
