/* A correct program that makes the C and C++ libraries allocate for their own use: stdio, locales,
 * time zones, iostreams, exceptions, and threads both joined and still running. Nothing is lost.
 *
 * expect: keep_settings  reachable  208
 * flags: -O1
 */
#include "truth.h"

#include <clocale>
#include <ctime>
#include <iostream>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

void *settings;
FILE *log_file;

SITE void keep_settings() { settings = filled(208); }

static void format_report() {
  thread_local std::string last_error;
  std::ostringstream text;
  text << 1234.5 << ' ' << strerror(9999) << std::string(100, '.');
  try {
    throw std::runtime_error(text.str());
  } catch (const std::exception &error) {
    last_error = error.what();
  }
  fprintf(log_file, "%s %ls\n", last_error.c_str(), L"wide");
}

static void *background(void *settled) {
  format_report();
  settle(settled);
}

int main() {
  keep_settings();
  if (setlocale(LC_ALL, "C.UTF-8")) std::locale::global(std::locale("C.UTF-8"));
  log_file = static_cast<FILE *>(used(fopen("/dev/null", "w")));

  start_thread(background);
  std::vector<std::thread> pool;
  pool.reserve(4);
  for (int i = 0; i < 4; i++) pool.emplace_back(format_report);
  for (std::thread &thread : pool) thread.join();

  time_t moment = 86400 * 200;
  printf("%d\n", localtime(&moment)->tm_year);
  std::cout << "done" << std::endl;
  scrub_stack();
  return 0;
}
