#include "soak/checks.hpp"

#include <cstdio>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace lockstep::soak {

bulletin& board() {
  static bulletin& shared = []() -> bulletin& {
    void* const page =
        mmap(nullptr, sizeof(bulletin), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    return *new (page) bulletin;
  }();
  return shared;
}

void fail(std::string_view what) {
  std::fprintf(stderr, "soak: %.*s\n", static_cast<int>(what.size()), what.data());
  _exit(1);
}

}  // namespace lockstep::soak
