#include "code/origin.h"

#include "code/authors.h"

#include <criterion/criterion.h>

Test(authors, a_rust_method_is_standard_only_if_both_its_type_and_its_trait_are) {
  cr_assert(name_is_standard("<u8 as alloc::vec::spec_from_elem::SpecFromElem>::from_elem"));
  cr_assert(name_is_standard("<&mut alloc::string::String as core::fmt::Write>::write_str"));
  cr_assert(name_is_standard("<alloc::vec::Vec<shop::Item>>::push"));
  cr_assert_not(name_is_standard("<shop::Item as core::clone::Clone>::clone"));
  cr_assert_not(name_is_standard("<alloc::vec::Vec<T> as shop::Load>::load"));
  cr_assert_not(name_is_standard("shop::load(std::vector<int>)"));
}

static FrameId named(Code *code, FrameKind kind, const char *function, const char *file) {
  return code_intern_named_frame(code, kind, (SourceFrame){function, file, .line = 1});
}

static const char *origin_of_two(Code *code, FrameId inner, FrameId outer) {
  return code_origin_of_frames(code, (FrameId[]){inner, outer}, 2).call.source->function;
}

Test(authors, a_languages_library_gives_way_to_the_program) {
  Code *code = code_new(NULL);
  code->wrappers = wrappers_new(code, NULL, NULL, NULL);
  FrameId loads = named(code, FRAME_IS_PYTHON, "loads", "/usr/lib/python3.11/json/__init__.py");
  FrameId handle = named(code, FRAME_IS_PYTHON, "handle", "/srv/app.py");
  FrameId get = named(code, FRAME_IS_PYTHON, "get", "/v/lib/python3.11/site-packages/a/b.py");
  cr_assert_str_eq(origin_of_two(code, loads, handle), "handle");
  cr_assert_str_eq(origin_of_two(code, get, handle), "get");
  cr_assert_str_eq(origin_of_two(code, loads, FRAME_CUT), "loads");
  FrameId init = named(code, FRAME_IS_GENERATED, "void java.util.zip.Deflater.<init>(int)", NULL);
  FrameId pack = named(code, FRAME_IS_GENERATED, "void Shop.pack(java.lang.String)", NULL);
  cr_assert_str_eq(origin_of_two(code, init, pack), "void Shop.pack(java.lang.String)");
  wrappers_free(code->wrappers);
  code_free(code);
}

static bool is_own(const char *program, const char *library) {
  return module_is_named_after(&(Module){.name = library}, &(Module){.name = program});
}

Test(authors, a_programs_own_library_has_its_name) {
  cr_assert(is_own("sqlite3", "libsqlite3.so.0.8.6"));
  cr_assert(is_own("x86_64-linux-gnu-ld.bfd", "libbfd-2.40-system.so"));
  cr_assert(is_own("clang", "libclang-cpp.so.14"));
  cr_assert_not(is_own("opt", "libLLVM-14.so.1"));
  cr_assert_not(is_own("nginx", "libcrypto.so.3"));
  cr_assert_not(is_own("redis-server", "liblua5.1.so.0"));
}
