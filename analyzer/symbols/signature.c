#include "symbols/signature.h"

#include "symbols/dies.h"

typedef struct {
  bool any, has_integer;
  bool has_place_for_block; /* A `void **`, as posix_memalign() takes. */
} Parameters;

static bool is_pointer(Dwarf_Die *type) { return dwarf_tag(type) == DW_TAG_pointer_type; }

static bool is_untyped_pointer(Dwarf_Die type) {
  return is_pointer(&type) && !die_enter_type(&type);
}

static bool is_integer(Dwarf_Die *type) {
  Dwarf_Word encoding = 0;
  return dwarf_tag(type) == DW_TAG_base_type && die_number(type, DW_AT_encoding, &encoding) &&
         (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned);
}

static Parameters read_parameters(Dwarf_Die *function) {
  Parameters parameters = {0};
  FOR_EACH_CHILD(child, function) {
    Dwarf_Die type = child;
    if (dwarf_tag(&child) != DW_TAG_formal_parameter || !die_enter_type(&type)) continue;
    parameters.any = true;
    parameters.has_integer |= is_integer(&type);
    parameters.has_place_for_block |=
        is_pointer(&type) && die_enter_type(&type) && is_untyped_pointer(type);
  }
  return parameters;
}

Signature signature_of(Dwarf_Die function) {
  function = die_declaration(function);
  Parameters parameters = read_parameters(&function);
  Dwarf_Die result = function;
  bool returns = die_enter_type(&result);
  /* With -g1 every function looks like that. */
  if (!returns && !parameters.any && !dwarf_hasattr(&function, DW_AT_prototyped))
    return SIGNATURE_UNKNOWN;
  if (parameters.has_integer &&
      (parameters.has_place_for_block || (returns && is_untyped_pointer(result))))
    return SIGNATURE_ALLOCATOR;
  if (!returns || !parameters.any || !is_pointer(&result)) return SIGNATURE_OTHER;
  return die_gives_bytes(function) ? SIGNATURE_BYTES : SIGNATURE_OBJECT;
}
