// A checkpoint of the tests' own programs, forged: its checksums are corrected, and then it is
// resumed.

#include <cstring>
#include <span>
#include <string>

#include "harness.hpp"
#include "recovery/checkpoint_file.hpp"
#include "recovery/programs.hpp"

namespace lockstep::fuzz {
namespace {

void seal_checkpoint(std::string& file) {
  const auto seal_at = [&](std::size_t at) {
    const std::uint64_t sum = detail::checksum_of(std::as_bytes(std::span(file).first(at)));
    std::memcpy(&file[at], &sum, sizeof sum);
  };
  if (file.size() < sizeof(detail::checkpoint_header) + sizeof(std::uint64_t)) return;
  seal_at(offsetof(detail::checkpoint_header, checksum));
  seal_at(file.size() - sizeof(std::uint64_t));
}

void resume_forged(context& shared, std::string_view input) {
  std::string file(input);
  seal_checkpoint(file);
  const std::filesystem::path folder = shared.folder.path() / "checkpoints";
  std::filesystem::remove_all(folder);
  const auto path = shared.folder.write("checkpoints/checkpoint-0000000008.lsc", file);
  try {
    const detail::snapshot found = detail::read_checkpoint(path);
    const support::draft_file copy(folder / "unused", folder / "copy");
    write_checkpoint(found, copy);
    require(file_size(folder / "copy") == file.size(), "what is read is written to the same size");

    const test::trial plan{.options = {.folder = folder, .resume = true},
                           .workers = 1,
                           .steps = 10,
                           .cells = 4,
                           .ranks = 2};
    const auto end = found.ranks.empty() ? test::run_graph(plan) : test::run_ranks(plan);
    require(end.outcome.steps == plan.steps, "a run that resumes goes on to its end");
  } catch (const checkpoint_error& refusal) {
    require(*refusal.what() != '\0', "a refusal says why");
  }
}

}  // namespace

target checkpoint_target() { return {"checkpoint", resume_forged}; }

}  // namespace lockstep::fuzz
