/* Two vectors of different types grow by the same code, of which LTO keeps one copy.
 *
 * needs: -flto
 */
#include <vector>

struct Apple {
  int weight;
};
struct Pear {
  int weight;
};

template <typename Fruit> __attribute__((always_inline)) inline void lose(Fruit *fruit, int count) {
  auto *basket = new std::vector<Fruit *>;
  for (int i = 0; i < count; i++) basket->push_back(fruit);
  basket->push_back(fruit);
  __asm__ volatile("" : : "r"(basket->data()) : "memory");
}

__attribute__((noinline)) void lose_apples(Apple *apple) { lose(apple, 100); }
__attribute__((noinline)) void lose_pears(Pear *pear) { lose(pear, 1000); }

int main() {
  lose_apples(new Apple);
  lose_pears(new Pear);
}
