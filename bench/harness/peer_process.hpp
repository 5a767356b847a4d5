#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace lockstep::bench {

/// A peer in a process of its own, which lives through all the rounds. It reads requests from its
/// standard input, answers on its standard output, and ends when its input does.
class peer_process {
 public:
  /// The command starts with the program's path. Throws if that cannot be started.
  explicit peer_process(std::vector<std::string> command);
  ~peer_process();
  peer_process(const peer_process&) = delete;
  peer_process& operator=(const peer_process&) = delete;

  /// These two throw if the peer has ended.
  void write_line(std::string line);
  std::string read_line();

 private:
  std::string program_;
  pid_t child_ = 0;
  int channel_ = -1;
};

}  // namespace lockstep::bench
