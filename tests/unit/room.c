/* The room that cgroups and the machine leave for a twin, and for a report. */
#include "base/room.h"
#include "harness/harness.h"

static void put(const char *path, const char *text) {
  scratch_directory();
  g_autofree char *directory = g_path_get_dirname(path);
  g_mkdir_with_parents(directory, 0700);
  write_file(path, text);
}

static void put_system(const char *cgroups, const char *mounts) {
  put("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n"
                      "CommitLimit:  5000 kB\nCommitted_AS:  4000 kB\n");
  put("proc/7/cgroup", cgroups);
  put("proc/self/mountinfo", mounts);
}

static uint64_t room_now(void) {
  g_autoptr(Room) room = room_find("proc", 7);
  cr_assert(room);
  return room_bytes(room);
}

#define UNIFIED "30 1 0:26 / unified rw shared:4 - cgroup2 cgroup2 rw\n"

Test(room, is_the_least_that_any_cgroup_around_has_left) {
  put_system("0::/pod/app\n", UNIFIED);
  put("unified/pod/app/cgroup.procs", "7\n");
  put("unified/pod/app/memory.max", "max\n");
  cr_assert_eq(room_now(), 8000 * 1024);
  put("unified/pod/memory.max", "5000\n");
  put("unified/pod/memory.current", "4000\n");
  put("unified/pod/memory.stat", "anon 3000\nactive_file 700\ninactive_file 300\n");
  cr_assert_eq(room_now(), 1300);
  put("unified/pod/app/memory.high", "2000\n");
  put("unified/pod/app/memory.current", "2500\n");
  cr_assert_eq(room_now(), 0);
}

Test(room, follows_the_first_version_into_a_container) {
  put_system("5:cpu:/\n4:hugetlb,memory:/docker/abc\n0::/\n",
             UNIFIED "31 1 0:27 /docker/ab other rw - cgroup cgroup rw,memory\n"
                     "32 1 0:27 /docker/abc my\\040memory rw - cgroup cgroup rw,hugetlb,memory\n");
  put("my memory/cgroup.procs", "7\n");
  put("my memory/memory.limit_in_bytes", "5000\n");
  put("my memory/memory.usage_in_bytes", "4000\n");
  put("my memory/memory.stat", "cache 900\ninactive_file 1\ntotal_inactive_file 500\n");
  cr_assert_eq(room_now(), 1500);
}

Test(room, is_unknown_for_a_cgroup_that_is_out_of_sight) {
  put("unified/cgroup.procs", "");
  put_system("0::/../other\n", UNIFIED);
  cr_assert_null(room_find("proc", 7));
  put_system("0::/\n", "");
  cr_assert_null(room_find("proc", 7));
}

Test(room, of_a_report_has_all_cached_files_and_no_unknown_limit) {
  cr_assert_gt(room_of_self(scratch_directory()), INT64_MAX);
  put_system("", UNIFIED);
  put("proc/self/cgroup", "0::/outer/inner\n");
  cr_assert_eq(room_of_self("proc"), 8000 * 1024);
  put("unified/outer/inner/cgroup.procs", "7\n");
  put("unified/outer/memory.max", "9000\n");
  put("unified/outer/memory.current", "8000\n");
  put("unified/outer/memory.stat", "anon 1000\ninactive_file 3000\nactive_file 4000\n");
  cr_assert_eq(room_of_self("proc"), 8000);
  put("unified/outer/inner/memory.high", "7000\n");
  put("unified/outer/inner/memory.current", "500\n");
  cr_assert_eq(room_of_self("proc"), 6500);
}

Test(room, leaves_enough_to_commit_where_nothing_is_overcommitted) {
  put_system("", "");
  put("proc/7/status", "VmData:\t  600 kB\n");
  g_autoptr(Room) room = room_find("proc", 7);
  put("proc/sys/vm/overcommit_memory", "0\n");
  cr_assert_not(room_is_committed(room));
  put("proc/sys/vm/overcommit_memory", "2\n");
  cr_assert(room_is_committed(room));
  put("proc/7/status", "VmData:\t  400 kB\n");
  cr_assert_not(room_is_committed(room));
}
