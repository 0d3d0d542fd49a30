#include "symbols/dies.h"

bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number) {
  Dwarf_Attribute found;
  return dwarf_formudata(dwarf_attr(die, attribute, &found), number) == 0;
}

bool die_follow(Dwarf_Die *die, unsigned reference) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target)) return false;
  *die = target;
  return true;
}

Dwarf_Die die_declaration(Dwarf_Die die) {
  for (int i = 0; i < MOST_REFERENCES; i++)
    if (!die_follow(&die, DW_AT_abstract_origin) && !die_follow(&die, DW_AT_specification)) break;
  return die;
}

bool die_enter_type(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) &&
         dwarf_peel_type(&type, die) == 0;
}

bool die_is_class(Dwarf_Die *die) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool die_gives_bytes(Dwarf_Die function) {
  Dwarf_Die type = function;
  return die_enter_type(&type) && dwarf_tag(&type) == DW_TAG_pointer_type &&
         (!die_enter_type(&type) ||
          (dwarf_tag(&type) == DW_TAG_base_type && dwarf_bytesize(&type) == 1));
}

int die_language(Dwarf_Die *die) {
  Dwarf_Die unit;
  return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}
