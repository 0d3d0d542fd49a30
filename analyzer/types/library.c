#include "types/library.h"

#include "base/pattern.h"
#include "code/authors.h"

#include <string.h>

#define NODES(prefix, value, ...)                                                                  \
  {                                                                                                \
    prefix, TYPE_IS_CONTAINER, FOLD_NODES, value, { __VA_ARGS__ }                                  \
  }
#define VALUES(prefix, flags)                                                                      \
  { prefix, TYPE_IS_CONTAINER | (flags), .fold = FOLD_POINTERS }
#define FLAGGED(prefix, flags)                                                                     \
  { prefix, flags, .fold = FOLD_NOTHING }

static const LibraryClass CLASSES[] = {
    FLAGGED("std::vector<", TYPE_IS_CONTAINER),
    {"std::deque<", TYPE_IS_CONTAINER, .fold = FOLD_DEQUE},
    FLAGGED("std::string", TYPE_IS_CONTAINER),
    FLAGGED("std::basic_string<", TYPE_IS_CONTAINER),
    FLAGGED("std::weak_ptr<", TYPE_IS_WEAK),

    /* libstdc++ */
    {"__gnu_cxx::__aligned_membuf<", .fold = FOLD_INTO_VALUE},
    {"__gnu_cxx::__aligned_buffer<", .fold = FOLD_INTO_VALUE},
    NODES("std::_List_base<", 0, "std::__detail::_List_node_base", 0, 2, 16, 0),
    NODES("std::_Fwd_list_base<", 0, "std::_Fwd_list_node_base", 0, 1, 8, 0),
    NODES("std::_Rb_tree<", 1, "std::_Rb_tree_node_base", 1, 3, 32, 0),
    NODES("std::_Hashtable<", 1, "std::__detail::_Hash_node_base", 0, 1, 8, 16),
    FLAGGED("std::_Sp_counted_ptr_inplace<", TYPE_IS_NODE),
    FLAGGED("std::_List_node<", TYPE_IS_NODE),
    FLAGGED("std::_Fwd_list_node<", TYPE_IS_NODE),
    FLAGGED("std::_Rb_tree_node<", TYPE_IS_NODE),
    FLAGGED("std::__detail::_Hash_node<", TYPE_IS_NODE),

    /* libc++ */
    NODES("std::__list_imp<", 0, "std::__list_node_base<", 0, 2, 16, 0),
    NODES("std::__tree<", 0, "std::__tree_", 0, 3, 32, 0),
    NODES("std::__hash_table<", 0, "std::__hash_node_base<", 0, 1, 16, 0),
    FLAGGED("std::__forward_list_base<", TYPE_IS_CONTAINER),
    FLAGGED("std::__shared_ptr_emplace<", TYPE_IS_NODE),
    FLAGGED("std::__list_node<", TYPE_IS_NODE),
    FLAGGED("std::__forward_list_node<", TYPE_IS_NODE),
    FLAGGED("std::__tree_node<", TYPE_IS_NODE),
    FLAGGED("std::__hash_node<", TYPE_IS_NODE),

    /* Rust */
    VALUES("alloc::raw_vec::RawVec<", 0),
    VALUES("hashbrown::raw::RawTable<", TYPE_IS_TABLE),
    FLAGGED("alloc::boxed::Box<[", TYPE_IS_CONTAINER),
    FLAGGED("alloc::boxed::Box<str", TYPE_IS_CONTAINER),
    FLAGGED("&[", TYPE_IS_CONTAINER),
    FLAGGED("&mut [", TYPE_IS_CONTAINER),
    FLAGGED("alloc::collections::btree::map::BTreeMap<", TYPE_IS_CONTAINER),
    FLAGGED("alloc::collections::linked_list::LinkedList<", TYPE_IS_CONTAINER),
    {"alloc::collections::btree::node::LeafNode<", .fold = FOLD_B_TREE},
    FLAGGED("alloc::collections::linked_list::Node<", TYPE_IS_NODE),
    FLAGGED("alloc::rc::RcInner<", TYPE_IS_NODE),
    FLAGGED("alloc::rc::RcBox<", TYPE_IS_NODE),
    FLAGGED("alloc::sync::ArcInner<", TYPE_IS_NODE),
    FLAGGED("alloc::rc::Weak<", TYPE_IS_WEAK),
    FLAGGED("alloc::sync::Weak<", TYPE_IS_WEAK),

    FLAGGED("", 0),
};

/* Rust's tuples, references and slices have no namespace. */
bool library_has(const char *name) {
  return name && (name_is_standard(name) ||
                  (strchr("(&*[", *name) && !g_str_has_prefix(name, "(anonymous")));
}

const LibraryClass *library_class(const char *name) {
  const LibraryClass *found = CLASSES;
  while (!g_str_has_prefix(name ?: "", found->prefix)) found++;
  return found;
}

bool library_is_part_of_node(const char *name) {
  for (const LibraryClass *known = CLASSES; name && *known->prefix; known++)
    if (known->node.base && g_str_has_prefix(name, known->node.base))
      return !(library_class(name)->flags & TYPE_IS_NODE);
  return false;
}

bool library_member_is_end(const char *member) {
  return member &&
         g_strv_contains(ANY_OF("_M_end_of_storage", "_M_finish", "__end_", "__end_cap_", "__cap_"),
                         member);
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* Where the template argument that starts at `text` ends. */
static const char *end_of_argument(const char *text) {
  for (int depth = 0; *text; text++) {
    if (*text == '-' && text[1] == '>')
      text++;
    else if (strchr("<([", *text))
      depth++;
    else if (strchr(">)],", *text) && !depth)
      break;
    else if (strchr(">)]", *text))
      depth--;
  }
  return text;
}

static bool is_default_argument(const char *text) {
  return starts_with_any(text, ANY_OF("std::allocator<", "std::char_traits<", "std::less<",
                                      "std::hash<", "std::equal_to<", "std::default_delete<",
                                      "alloc::alloc::Global", "std::hash::random::RandomState",
                                      "std::collections::hash::map::RandomState"));
}

static void replace_all(GString *text, const char *old, const char *new) {
  for (char *at = text->str; (at = strstr(at, old));) {
    gssize place = at - text->str;
    g_string_insert(g_string_erase(text, place, (gssize)strlen(old)), place, new);
    at = text->str + place + strlen(new);
  }
}

char *type_name_tidy(const char *name) {
  GString *text = g_string_new(name);
  replace_all(text, "std::__cxx11::", "std::");
  replace_all(text, "std::__1::", "std::");
  for (char *at = text->str; (at = strstr(at, ", "));)
    if (is_default_argument(at + 2))
      g_string_erase(text, at - text->str, end_of_argument(at + 2) - at);
    else
      at++;
  replace_all(text, " >", ">");
  replace_all(text, "std::basic_string<char>", "std::string");
  replace_all(text, "std::__value_type<", "std::pair<");
  replace_all(text, "std::__hash_value_type<", "std::pair<");
  return g_string_free(text, false);
}

char *library_value_name(const char *name) {
  if (!(library_class(name)->flags & TYPE_IS_NODE)) return NULL;
  const char *first = strchr(name, '<') + 1;
  return g_strndup(first, (size_t)(end_of_argument(first) - first));
}
