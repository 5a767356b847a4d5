#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <sys/wait.h>

#include "support/scratch_folder.hpp"

namespace lockstep::test {

inline std::string contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

inline std::string shell_word(const std::filesystem::path& path) {
  std::string word = "'";
  for (const char c : path.string()) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

/// Runs shell commands in a scratch folder, with `lockstep` standing for the program as built.
class shell : public scratch_folder {
 public:
  struct result {
    int status;
    std::string out;
    std::string err;
  };

  result run(const std::string& commands) const {
    const std::string script = "lockstep() { " + shell_word(LOCKSTEP_COMMAND) + " \"$@\"; }; cd " +
                               shell_word(path()) + " && (" + commands + ") </dev/null >" +
                               shell_word(logs_.path() / "out") + " 2>" +
                               shell_word(logs_.path() / "err");
    const int status = std::system(script.c_str());  // NOLINT(concurrency-mt-unsafe)
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(logs_.path() / "out"),
            contents(logs_.path() / "err")};
  }

  result pagerank(const std::string& arguments) const {
    return run("lockstep graph pagerank " + arguments);
  }

  std::string read(const std::string& name) const { return contents(path() / name); }

 private:
  scratch_folder logs_;
};

}  // namespace lockstep::test
