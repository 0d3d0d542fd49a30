/* Builds one small library in every way that matters, calls it to get a real return address, and
 * asks what that address is. */
#include "symbols/symbolizer.h"
#include "common/format/pack.h"
#include "harness/harness.h"
#include "symbols/elf_file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define SOURCE                                                                                     \
  "typedef void *(*Probe)();\n"                                                                    \
  "namespace app { struct Cache { static inline __attribute__((always_inline))\n"                  \
  "  void *fill(Probe probe) { return probe(); } }; }\n"                                           \
  "__attribute__((noinline)) static void *load(Probe probe, int) {\n"                              \
  "  return app::Cache::fill(probe); }\n"                                                          \
  "namespace app { long table[4]; }\n"                                                             \
  "extern \"C\" void *entry(Probe probe) { return load(probe, 1); }\n"                             \
  "extern \"C\" void *third() { return &app::table[2]; }\n"
#define FUNCTION "load(void* (*)(), int)"
#define FULL "app::Cache::fill(void* (*)()) lib.cpp:3, " FUNCTION " lib.cpp:5"
#define NAME_ONLY FUNCTION " ?:0"
#define NOTHING "? ?:0"
#define SHELL(command) assert_ok(RUN("sh", "-ec", command))
#define SEPARATE "objcopy --only-keep-debug lib.so lib.dbg; strip lib.so;"

static ModuleIdentity identity;
static uint64_t return_offset, variable_offset;
static Symbolizer *symbolizer;

static void forget_symbolizer(void) { g_clear_pointer(&symbolizer, symbolizer_free); }

TestSuite(symbolizer, .fini = forget_symbolizer);

static void *return_address(void) { return __builtin_return_address(0); }

static uint64_t offset_of(const void *address) {
  Dl_info module;
  cr_assert(dladdr(address, &module));
  return (uintptr_t)address - (uintptr_t)module.dli_fbase;
}

static void identify(const ElfFile *file) {
  const void *build_id = NULL;
  size_t bytes = dwelf_elf_gnu_build_id(file->elf, &build_id);
  identity = (ModuleIdentity){
      .path = formatted("%s", file->path),
      .build_id = until_test_ends(g_memdup2(build_id, bytes)),
      .build_id_bytes = bytes,
      .file_size = file->status.st_size,
      .mtime_ns = file->status.st_mtim.tv_sec * 1000000000 + file->status.st_mtim.tv_nsec,
  };
}

/* Notes what a recording would about lib.so. */
static void record(void) {
  g_autoptr(ElfFile) file = elf_file_open(formatted("%s/lib.so", scratch_directory()));
  identify(file);
  void *library = dlopen(file->path, RTLD_NOW);
  cr_assert(library, "%s", dlerror());
  void *(*entry)(void *(*)(void)) = dlsym(library, "entry");
  void *(*third)(void) = dlsym(library, "third");
  return_offset = offset_of(entry(return_address));
  variable_offset = offset_of(third());
  dlclose(library);
}

static void build_source(const char *compiler, const char *source) {
  write_file("lib.cpp", source);
  SHELL(formatted("C='%s'; $C -g -O1 -fPIC -c lib.cpp; $C -shared lib.o -o lib.so", compiler));
  record();
}

static void build(const char *flags) {
  build_source(formatted("g++ -Wl,--build-id %s", flags), SOURCE);
}

static ModuleSymbols *open_module(const SymbolOptions *options) {
  forget_symbolizer();
  symbolizer = symbolizer_new(options);
  symbolizer_use_pack(symbolizer, scratch_directory());
  return symbolizer_module(symbolizer, &identity);
}

static const char *frames_with(const SymbolOptions *options) {
  const SourceFrames *source = module_symbols_frames(open_module(options), return_offset);
  const char *text = "";
  for (const SourceFrame *frame = source->frames; frame < source->frames + source->count; frame++)
    text =
        formatted("%s%s%s %s:%u", text, *text ? ", " : "", frame->function ? frame->function : "?",
                  frame->file ? basename(frame->file) : "?", frame->line);
  return text;
}

static void assert_frames(const SymbolOptions *options, const char *expected, const char *warning) {
  const char *found = frames_with(options);
  cr_assert_str_eq(found, expected, "got %s", found);
  const GPtrArray *warnings = symbolizer_warnings(symbolizer);
  cr_assert_eq(warnings->len, warning ? 1 : 0, "got %u warnings", warnings->len);
  if (warning) assert_contains(warnings->pdata[0], warning);
}

static void assert_variable(void) {
  uint64_t within = 0;
  const char *name = module_symbols_variable(open_module(NULL), variable_offset, &within);
  cr_assert_str_eq(name, "app::table");
  cr_assert_eq(within, 2 * sizeof(long));
}

static void pack(void) {
  PackTotals totals;
  frames_with(NULL);
  g_autoptr(GBytes) bytes = symbolizer_pack(symbolizer, &totals);
  forget_symbolizer();
  write_bytes(PACK_FILE_NAME, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void assert_each_build(const char *compiler, Arguments flags) {
  for (; *flags; flags++) {
    build_source(formatted("%s %s", compiler, *flags), SOURCE);
    assert_frames(NULL, FULL, NULL);
  }
}

Test(symbolizer, gcc_formats) {
  assert_each_build("g++", ARGS("-gdwarf-5", "-gdwarf-4", "-gz", "-gsplit-dwarf",
                                "-gsplit-dwarf -gz", "-gsplit-dwarf -gdwarf-4", "-flto"));
}

Test(symbolizer, split_units_are_found_beside_the_module_or_missed_aloud) {
  for (int version = 4; version <= 5; version++) {
    /* Enough units for the linker to find their skeletons worth compressing. */
    write_file("lib.cpp", SOURCE);
    SHELL(formatted("C='g++ -gdwarf-%d -gsplit-dwarf -gz -O1 -fPIC'; mkdir built; cd built;"
                    "for n in 1 2 3 4 5 6; do echo \"int f$n() { return 1; }\" > $n.cpp; done;"
                    "$C -c ../lib.cpp *.cpp; $C -shared *.o -o ../lib.so; mv *.dwo ..; cd ..;"
                    "rm -r built",
                    version));
    record();
    assert_frames(NULL, FULL, NULL);
    SHELL("rm lib.dwo");
    assert_frames(NULL, FUNCTION " lib.cpp:3", ".dwo files");
  }
}

Test(symbolizer, sections_compressed_with_zstd) {
  build("");
  if (RUN("objcopy", "--compress-debug-sections=zstd", "lib.so").status != 0)
    cr_skip_test("objcopy lacks zstd");
  assert_frames(NULL, FULL, NULL);
}

Test(symbolizer, a_damaged_compressed_section_gives_a_warning) {
  build("-gz");
  g_autoptr(ElfFile) file = elf_file_open("lib.so");
  const Elf64_Shdr *section = elf64_getshdr(elf_file_section(file, ".debug_abbrev"));
  cr_assert(section->sh_flags & SHF_COMPRESSED);
  size_t size = 0;
  char *bytes = read_file("lib.so", &size);
  bytes[section->sh_offset + section->sh_size / 2] ^= 0x55;
  write_bytes("lib.so", bytes, size);
  assert_frames(NULL, NAME_ONLY, "unreadable");
}

Test(symbolizer, clang_formats) {
  require_command("clang++");
  assert_each_build("clang++", ARGS("-gdwarf-5", "-gdwarf-4", "-gsplit-dwarf"));
}

Test(symbolizer, private_inlined_functions_are_qualified) {
  build_source("g++", "namespace app { namespace { struct Box { __attribute__((always_inline))\n"
                      "  void *open(void *(*probe)()) { return probe(); } }; } }\n"
                      "extern \"C\" void *entry(void *(*p)()) { return app::Box().open(p); }\n"
                      "extern \"C\" void *third() { return (void *)third; }\n");
  assert_frames(NULL, "app::(anonymous namespace)::Box::open lib.cpp:2, entry lib.cpp:3", NULL);
}

Test(symbolizer, discarded_code_gives_no_wrong_line) {
  GString *source =
      g_string_new(SOURCE "__attribute__((visibility(\"hidden\"))) void unused() {\n");
  for (int i = 0; i < 3000; i++) g_string_append(source, "asm volatile(\"nop; nop; nop\");\n");
  g_string_append(source, "}\n");
  build_source("g++ -ffunction-sections -Wl,--gc-sections",
               until_test_ends(g_string_free(source, FALSE)));
  assert_frames(NULL, "app::Cache::fill(void* (*)()) ?:0, " FUNCTION " lib.cpp:5", NULL);
}

Test(symbolizer, symbols_cover_only_their_own_bytes) {
  build("");
  assert_variable();
  SHELL("strip -g lib.so");
  assert_frames(NULL, NAME_ONLY, NULL);
  SHELL("strip lib.so");
  assert_frames(NULL, NOTHING, NULL);
}

Test(symbolizer, debug_link) {
  build("");
  SHELL(SEPARATE "objcopy --add-gnu-debuglink=lib.dbg lib.so; mkdir .debug; mv lib.dbg .debug");
  assert_frames(NULL, FULL, NULL);
}

Test(symbolizer, debug_link_without_build_id_is_checksummed) {
  build("-Wl,--build-id=none");
  SHELL(SEPARATE "objcopy --add-gnu-debuglink=lib.dbg lib.so");
  record();
  assert_frames(NULL, FULL, NULL);
  SHELL("echo >> lib.dbg");
  assert_frames(NULL, NOTHING, NULL);
}

Test(symbolizer, build_id_directory_needs_no_binary) {
  build("-Wl,--build-id=0xabcdef01");
  SHELL(SEPARATE "rm lib.so; mkdir -p root/usr/lib/debug/.build-id/ab;"
                 "mv lib.dbg root/usr/lib/debug/.build-id/ab/cdef01.debug");
  assert_frames(&(SymbolOptions){.debug_dirs = (char **)ARGS("root/usr/lib/debug")}, FULL, NULL);
  assert_frames(&(SymbolOptions){.sysroot = "root"}, FULL, NULL);
  assert_frames(NULL, NOTHING, "is missing");
}

Test(symbolizer, sysroot_and_unstripped_copy) {
  build("");
  SHELL("mkdir -p copies root$PWD; cp lib.so copies; cp lib.so root$PWD; strip lib.so");
  assert_frames(&(SymbolOptions){.sysroot = "root"}, FULL, NULL);
  assert_frames(&(SymbolOptions){.debug_dirs = (char **)ARGS("none", "copies")}, FULL, NULL);
}

Test(symbolizer, dwz_shared_file) {
  require_command("dwz");
  build("");
  SHELL("cp lib.so twin.so; dwz -m shared.dwz lib.so twin.so");
  assert_frames(NULL, FULL, NULL);
  SHELL("cp twin.so shared.dwz");
  assert_frames(NULL, NAME_ONLY, "dwz");
}

Test(symbolizer, debuginfod_only_when_asked) {
  if (!dlopen("libdebuginfod.so.1", RTLD_LAZY)) cr_skip_test("libdebuginfod is not installed");
  build("-Wl,--build-id=0xabcdef01");
  SHELL("mkdir -p server/buildid/abcdef01; mv lib.so server/buildid/abcdef01/debuginfo");
  g_setenv("DEBUGINFOD_URLS", formatted("file://%s/server", scratch_directory()), TRUE);
  g_setenv("DEBUGINFOD_CACHE_PATH", formatted("%s/cache", scratch_directory()), TRUE);
  assert_frames(NULL, NOTHING, "is missing");
  assert_frames(&(SymbolOptions){.debuginfod = TRUE}, FULL, NULL);
}

Test(symbolizer, a_rebuilt_module_gives_no_names) {
  build("");
  SHELL("g++ -g -O2 -fPIC -shared lib.cpp -o lib.so");
  assert_frames(NULL, NOTHING, "has changed");
}

Test(symbolizer, size_and_time_stand_in_for_a_build_id) {
  build("-Wl,--build-id=none");
  assert_frames(NULL, FULL, NULL);
  identity.mtime_ns += 1000000000;
  assert_frames(NULL, NOTHING, "has changed");
}

Test(symbolizer, a_fifo_is_not_read) {
  build("");
  SHELL("rm lib.so; mkfifo lib.so");
  assert_frames(NULL, NOTHING, "is missing");
}

Test(symbolizer, vdso) {
  void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!vdso) cr_skip_test("this kernel has no vdso");
  void *function = dlsym(vdso, "__vdso_getcpu");
  const char *name = function ? "getcpu" : "__kernel_clock_getres"; /* That of aarch64. */
  function = function ?: dlsym(vdso, name);
  g_autoptr(ElfFile) file = elf_file_open_vdso();
  identify(file);
  cr_assert_str_eq(module_symbols_function(open_module(NULL), offset_of(function) + 1), name);
}

Test(symbolizer, a_pack_replaces_the_files_and_survives_packing_again) {
  build("");
  pack();
  SHELL("rm lib.so");
  pack();
  assert_frames(NULL, FULL, NULL);
  assert_variable();
  cr_assert_str_eq(module_symbols_function(open_module(NULL), return_offset), FUNCTION);
  return_offset++;
  assert_frames(NULL, NOTHING, "is missing");
}

Test(symbolizer, files_that_the_user_names_come_before_a_pack) {
  build("");
  SHELL("mkdir copies; cp lib.so copies; strip -g lib.so");
  pack();
  assert_frames(NULL, NAME_ONLY, NULL);
  assert_frames(&(SymbolOptions){.debug_dirs = (char **)ARGS("copies")}, FULL, NULL);
}

Test(symbolizer, a_damaged_pack_is_ignored) {
  build("");
  pack();
  size_t size = 0;
  char *bytes = read_file(PACK_FILE_NAME, &size);
  for (size_t i = 0; i < size; i++) {
    write_bytes(PACK_FILE_NAME, bytes, i);
    assert_frames(NULL, FULL, "was ignored");
    bytes[i] ^= 1;
    write_bytes(PACK_FILE_NAME, bytes, size);
    assert_frames(NULL, FULL, "was ignored");
    bytes[i] ^= 1;
  }
}

Test(symbolizer, a_forged_pack_is_read_within_its_bounds) {
  build("");
  pack();
  size_t size = 0;
  char *bytes = read_file(PACK_FILE_NAME, &size);
  for (size_t i = sizeof(PackHeader); i < size; i++) {
    bytes[i] = (char)~bytes[i];
    PackHeader *header = (PackHeader *)bytes;
    header->checksum = libdeflate_crc32(0, header + 1, size - sizeof *header);
    write_bytes(PACK_FILE_NAME, bytes, size);
    cr_assert(g_utf8_validate(frames_with(NULL), -1, NULL));
    bytes[i] = (char)~bytes[i];
  }
}
