#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

/// The start of a shell command.
inline std::string mpirun(int processes) {
  return "timeout 120 " + shell_word(LOCKSTEP_MPIRUN) + " --mca odls_base_sigkill_timeout 0 -n " +
         std::to_string(processes) + " ";
}

/// Runs this program's hidden cases with a tag, in each of so many processes.
inline shell::result run_job(int processes, const std::string& tag, const std::string& flags = "") {
  return shell().run(mpirun(processes) + flags + shell_word(LOCKSTEP_MPI_TESTS) + " '[" + tag +
                     "]'");
}

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

inline void check_job(int processes, const std::string& tag, const std::string& flags = "") {
  const shell::result ended = run_job(processes, tag, flags);
  INFO(ended.out << ended.err);
  CHECK(ended.status == 0);
  CHECK(occurrences(ended.out, "All tests passed") == static_cast<std::size_t>(processes));
}

}  // namespace lockstep::test
