// A program that knows nothing of tracing. Its argument says what it does.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include <sys/wait.h>
#include <unistd.h>

#include <lockstep/barrier.hpp>
#include <lockstep/runtime.hpp>

namespace {

void cross_alone(int phases) {
  lockstep::barrier<> gate(1);
  for (int phase = 0; phase < phases; ++phase) gate.arrive_and_wait();
}

// NOLINTBEGIN(concurrency-mt-unsafe): `exit` with threads running is what is being tried
int act(char* program, const std::string& deed) {
  if (deed == "nothing") return 0;
  if (deed == "exit") {
    lockstep::runtime rt({.workers = 2});
    rt.run([](lockstep::rank& self) {
      for (int step = 0; step < 5; ++step) self.sync();
      if (self.id() == 1) std::exit(3);
    });
  }
  cross_alone(3);
  if (deed == "alone") return chdir("/");

  if (fork() == 0) {
    if (deed == "exec") execl(program, program, "alone", nullptr);
    if (deed == "fork") cross_alone(7);
    std::exit(0);
  }
  int status = 0;
  wait(&status);
  cross_alone(1);
  return status == 0 ? 0 : 1;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

int main(int argc, char** argv) {
  try {
    return argc == 2 ? act(argv[0], argv[1]) : 2;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
