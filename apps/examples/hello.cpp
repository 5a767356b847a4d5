// Four ranks in a ring: a message, a put and a get, all of which arrive at `sync`.

#include <string>
#include <vector>

#include "example.hpp"

namespace {

bool hello(lockstep::runtime& rt) {
  std::vector<std::string> lines(4);
  rt.run(lines.size(), [&](lockstep::rank& self) {
    const std::size_t next = (self.id() + 1) % self.size();
    lockstep::mailbox<std::span<const char>> mail(self);
    lockstep::distributed_array<std::size_t> number(self, 1, 10 * self.id());

    std::size_t got = 0;
    mail.send(next, "hello from " + std::to_string(self.id()));
    number.put(next, 0, self.id());
    number.get(next, 0, got);  // reads the value from before the put
    self.sync();

    lines[self.id()] = std::string(mail[0].begin(), mail[0].end()) + ", was given " +
                       std::to_string(number[0]) + ", got " + std::to_string(got);
  });
  for (std::size_t id = 0; id < lines.size(); ++id)
    std::printf("rank %zu: %s\n", id, lines[id].c_str());
  return lines[2] == "hello from 1, was given 1, got 30";
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, hello); }
