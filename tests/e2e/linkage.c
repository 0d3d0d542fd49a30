/* The recorder joins every traced program, so it brings and exports as little as it can. */
#include "glibc_versions.h"
#include "harness/harness.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

/* One name a line, with a newline before the first too. */
static const char *exports_of(const char *library) {
  static const char list[] =
      "nm -D --defined-only --extern-only \"$0\" | awk '{ sub(/@.*/, \"\"); print $3 }'";
  return formatted("\n%s", assert_ok(RUN("sh", "-c", list, library)).out);
}

static const char *libc_path(void) {
  Dl_info libc;
  cr_assert(dladdr(gnu_get_libc_version(), &libc));
  return libc.dli_fname;
}

static bool has_line(const char *lines, const char *line) {
  return strstr(lines, formatted("\n%s\n", line));
}

/* A hook has the name of a function in libc or the C++ runtime. Any other name could take the place
 * of one of the program's own. Those in the second line are not in libc.so.6 before 2.34. */
Test(linkage, exports_only_hooks_and_the_api) {
  static const char others[] =
      "^$|^heapledger_|^_Z(nw|na|dl|da)|^free_\\w*sized$|^__asan_default_options$"
      "|^(close_range|closefrom|execveat|dlm?open|(pthread|thrd)_(create|\\w*join\\w*|detach))$"
      "|^pthread_setname_np$|^__lsan_|^__gmon_start__$";
  const char *hookable = exports_of(libc_path());
  g_auto(GStrv) names = g_strsplit(exports_of(RECORDER_PATH), "\n", 0);
  for (char **name = names; *name; name++)
    cr_expect(has_line(hookable, *name) || g_regex_match_simple(others, *name, 0, 0),
              "%s is exported", *name);
}

Test(linkage, hooks_every_way_into_the_allocator) {
  const char *names = exports_of(RECORDER_PATH);
  for (Arguments name = ARGS("malloc", "calloc", "realloc", "reallocarray", "free", "free_sized",
                             "free_aligned_sized", "posix_memalign", "aligned_alloc", "memalign",
                             "valloc", "pvalloc", "_Znwm", "_ZdaPvmSt11align_val_t");
       *name; name++)
    cr_expect(has_line(names, *name), "%s is not hooked", *name);
}

/* With one version, a hook would give some callers the other's behaviour. */
Test(linkage, has_every_version_of_a_function_whose_versions_differ) {
  static const char missing[] =
      "list() { objdump -T \"$1\" | awk '$4 == \".text\" { print $NF, $(NF - 1), $1 }'; }\n"
      "list \"$0\" >ours && list \"$1\" | awk '\n"
      "  NR == FNR { hooked[$1]; has[$1, $2]; next }\n"
      "  $1 in hooked { if (!seen[$1, $3]++) bodies[$1]++; if (!(($1, $2) in has)) lacks[$1] }\n"
      "  END { for (name in bodies) if (bodies[name] > 1) print name, name in lacks }' ours - | "
      "sort";
  cr_assert_str_eq(assert_ok(RUN("sh", "-c", missing, RECORDER_PATH, libc_path())).out,
                   IF_SPAWN_HAS_OLD_VERSION("posix_spawn 0\nposix_spawnp 0\n") "quick_exit 0\n");
}

/* Whatever it needs, a container must have too. An unwinder's library would also take over the
 * program's C++ exceptions. */
Test(linkage, needs_only_libc) {
  Outcome needed = RUN(
      "sh", "-c", "objdump -p \"$0\" | awk '/NEEDED/ && !/ld-linux|libdl|libpthread/ { print $2 }'",
      RECORDER_PATH);
  cr_assert_str_eq(needed.out, RECORDER_HAS_OWN_LZ4 ? "libc.so.6\n" : "liblz4.so.1\nlibc.so.6\n");
}

Test(linkage, loads_no_other_library) {
  static const char list[] = "grep -o '/.*\\.so.*' /proc/self/maps | "
                             "grep -vE 'libheapledger|libdl|libpthread|liblz4' | sort | uniq -c";
  Outcome traced = assert_ok(run_command(RECORD_ARGS("--", "sh", "-c", list)));
  cr_assert_str_eq(traced.out, RUN("sh", "-c", list).out);
}
