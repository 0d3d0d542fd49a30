/* usage: sqlite SQL
 * Some releases link their sqlite3 shell statically, which leaves its functions without names.
 *
 * flags: -lsqlite3
 */
#include <sqlite3.h>
#include <stddef.h>

int main(int argc, char **argv) {
  sqlite3 *database;
  return argc != 2 || sqlite3_open(":memory:", &database) ||
         sqlite3_exec(database, argv[1], NULL, NULL, NULL) || sqlite3_close(database);
}
