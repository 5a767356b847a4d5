// A user's program that was written for release 0.1, and uses all of its C++ API. Every later
// release must compile and pass it unchanged. It writes files in the working folder.

#include <iostream>

#include "expect.hpp"

int main() try {
  user::use_supersteps();
  user::use_barriers();
  user::use_ranks();
  user::use_numbers();
  user::use_recovery();
  user::use_processes();
  user::use_devices();
  user::use_graphs();
  user::use_learning();
  user::use_rl();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
