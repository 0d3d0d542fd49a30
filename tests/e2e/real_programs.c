/* Programs that we did not write behave as they do untraced, and their recordings are exact. */
#include "harness/harness.h"

/* Runs a shell script twice, each time in an empty directory. Returns the processes. */
static json_t *check_script(const char *needed, const char *script) {
  require_command(needed);
  const char *wrapped = formatted("set -e; cd \"$(mktemp -d -p .)\"; %s", script);
  Outcome untraced = assert_ok(RUN("sh", "-c", wrapped));
  cr_assert_str_not_empty(untraced.out);
  cr_assert_str_eq(assert_ok(RECORD("--", "sh", "-c", wrapped)).out, untraced.out);

  json_t *summary = REPORT("summary", RECORDING, "--limit", "0");
  json_t *processes = json_at(summary, "processes");
  cr_assert(is_complete(summary), "incomplete: %s", warnings_of(summary));
  cr_assert_eq(sum_of(processes, "unmatched_frees"), 0);
  cr_assert_eq(sum_of(processes, "overlaps"), 0);
  cr_assert_gt(sum_of(processes, "allocations"), 1000);
  return processes;
}

Test(real, git) {
  check_script("git",
               "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null; git init -q; "
               "seq 5000 | split -l 100; git add .; "
               "git -c user.name=test -c user.email=test@example.org commit -qm first; "
               "git gc -q; git grep --threads 4 -c 7; git rev-parse 'HEAD^{tree}'");
}

Test(real, perl) {
  check_script("perl", "perl -e 'my %h = map { $_ => [1 .. $_ % 9] } 1 .. 20000; "
                       "if (fork) { wait; print `echo $?`, scalar keys %h } else { undef %h }'");
}

Test(real, python_multiprocessing) {
  check_script("/usr/bin/python3",
               "PYTHONMALLOC=malloc /usr/bin/python3 -c 'import multiprocessing as m\n"
               "for way in (\"fork\", \"spawn\"):\n"
               "  with m.get_context(way).Pool(2) as p: print(len(p.map(str, range(5000))))'");
}

Test(real, sqlite) {
  check_script("sqlite3",
               "sqlite3 db 'CREATE TABLE t AS SELECT value v FROM generate_series(1, 9999);"
               "SELECT sum(length(json_array(v, upper(v)))) FROM t'");
}

Test(real, parallel_make_is_led_by_the_compiler) {
  json_t *processes = check_script(
      "make", "echo 'int f(void); int main(void) { return f(); }' >main.c; "
              "echo 'int f(void) { return 0; }' >f.c; echo 'main: main.o f.o' >Makefile; "
              "MAKEFLAGS= make -s -j2 CC=gcc; ./main; echo built");
  assert_contains(string_at(processes, "0.command"), "cc1");
}

Test(real, node) {
  check_script("node",
               "node -e 'const {Worker} = require(\"worker_threads\");"
               "new Worker(\"Array.from({length: 1e5}, String)\", {eval: true}).on(\"exit\","
               "() => console.log(require(\"child_process\").execSync(\"echo hi\") + \"\"))'");
}

Test(real, java) {
  check_script("javac", "echo 'class A { public static void main(String[] a) throws Exception {"
                        "System.out.println(new ProcessBuilder(\"true\").start().waitFor()); } }' "
                        ">A.java; java A.java");
}

/* A socket in the scratch directory cannot clash with anyone's port. */
Test(real, redis_with_a_background_save) {
  check_script(
      "redis-server",
      "redis-server --port 0 --unixsocket s --save '' >log & "
      "until redis-cli -s s ping >/dev/null 2>&1; do sleep 0.05; done; "
      "redis-benchmark -s s -n 5000 -r 1000 -t set,lpush >/dev/null; redis-cli -s s bgsave; "
      "until test -e dump.rdb; do sleep 0.05; done; "
      "redis-cli -s s llen mylist; redis-cli -s s shutdown nosave; wait");
}
