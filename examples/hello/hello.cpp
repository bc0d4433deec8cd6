#include <rlrun/rlrun.hpp>

#include <iostream>

class Counter {
 public:
  int add(int amount) { return total_ += amount; }

 private:
  int total_ = 0;
};
RLRUN_ACTOR(Counter, add);

int main(int argc, char** argv) {
  const auto session = rlrun::init(argc, argv);
  const auto counter = rlrun::spawn<Counter>({.name = "counter"});
  counter.call<&Counter::add>(40);
  std::cout << counter.call<&Counter::add>(2).get() << "\n";
}
