// The command line of `lockstep`. Each subcommand describes itself in a file of its own, so that
// only this one includes CLI11, which is slow to compile.

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <string>
#include <system_error>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <lockstep/version.hpp>

#include "command.hpp"
#include "commands.hpp"
#include "launch.hpp"
#include "spelling.hpp"

namespace lockstep::cli {
namespace {

command across_processes(command able) {
  able.spans_processes = true;
  return able;
}

command all_commands() {
  return {.name = "lockstep",
          .purpose = "Lockstep, a bulk-synchronous runtime for multicore machines",
          .example = "lockstep graph pagerank --generate kron:16",
          .subcommands = {
              {.name = "graph",
               .purpose = "Analyse a graph",
               .example = "lockstep graph pagerank --generate kron:16",
               .subcommands = {info_command(), pagerank_command(), bfs_command(), sssp_command(),
                               wcc_command(), cdlp_command(), louvain_command(), leiden_command(),
                               triangles_command(), lcc_command(), generate_command(),
                               convert_command()}},
              {.name = "rl",
               .purpose = "Train and score policies by reinforcement learning",
               .example = "lockstep rl train CartPole-v1",
               .subcommands = {across_processes(train_command()), eval_command(), list_command()}},
              across_processes(training_command()),
              predict_command(),
              devices_command(),
              across_processes(probe_command()),
              report_command(),
              topo_command()}};
}

std::vector<flag> flags_of(shared_flags& shared) {
  return {
      count_flag("--workers", shared.workers, 1, layout::max_workers,
                 "Threads to use (default: one for each core)"),
      choice_flag<placement>("--placement", shared.placement,
                             {{"compact", placement::compact},
                              {"spread", placement::spread},
                              {"none", placement::none}},
                             "Pin them compact (default), spread or none"),
      text_flag("--topology", "FILE.xml", shared.topology_file,
                "Act as the machine that lstopo saved, unpinned"),
      count_flag("--seed", shared.seed, 0, any_count, "Seed of anything random (default 0)"),
      text_flag("--trace", "FILE", shared.trace_file, "Record where the time goes"),
      switch_flag("--json", shared.json, true, "Print one JSON object"),
  };
}

/// Leaves out CLI11's notes on which flags exclude which.
class plain_help : public CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_items_expected_max() > 0 ? " " + option->get_type_name() : "";
  }
};

CLI::Option* declare(CLI::App& app, const flag& wanted) {
  const CLI::callback_t store = [wanted](const CLI::results_t& words) {
    try {
      for (const std::string& word : words) wanted.store(word);
    } catch (const bad_word& mistake) {
      throw usage_error(wanted.name + " " + mistake.what());
    }
    return true;
  };
  // One flag, whichever of its spellings a command shows first.
  const std::string names = wanted.name == "--out"      ? "--out,--output"
                            : wanted.name == "--output" ? "--output,--out"
                                                        : wanted.name;
  CLI::Option* const option =
      wanted.arity == flag::takes::nothing
          ? app.add_flag_callback(
                names, [store] { store({""}); }, wanted.help)
          : app.add_option(names, store, wanted.help)->type_name(wanted.placeholder);
  if (wanted.arity == flag::takes::words) option->expected(1, -1)->allow_extra_args();
  if (wanted.arity == flag::takes::word_each_time) option->take_all();
  for (const std::string& other : wanted.excluded) option->excludes(other);
  return option;
}

/// Declaring every command's flags would take longer than a small job does, so only those of
/// commands that are among `words` are.
void declare(CLI::App& app, const command& wanted, shared_flags& shared,
             const std::vector<std::string>& words) {
  app.footer("Example:\n  " + wanted.example);
  for (const command& inner : wanted.subcommands) {
    declare(*app.add_subcommand(inner.name, inner.purpose), inner, shared, words);
  }
  if (!wanted.run || std::ranges::count(words, wanted.name) == 0) return;
  for (const flag& each : flags_of(shared)) declare(app, each)->group("Options of every command");
  for (const flag& each : wanted.flags) declare(app, each);
  app.callback([&wanted, &shared] {
    if (launched_group() != nullptr && !wanted.spans_processes) {
      throw usage_error(fmt::format(
          "'{}' works in one process, and the launcher started several; start just one, or set "
          "LOCKSTEP_MPI=0 to have each run alone",
          wanted.name));
    }
    shared.run(wanted.run);
  });
}

/// The innermost command that was named, and the words that name it.
std::pair<const CLI::App*, std::string> chosen_command(const CLI::App& app) {
  const CLI::App* command = &app;
  std::string words = app.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    words += " " + command->get_name();
  }
  return {command, words};
}

/// Catches `lockstep pagerank`, of which CLI11 would say only that it was not expected.
void require_group(const command& root, std::string_view first_word) {
  if (std::ranges::count(root.subcommands, first_word, &command::name) > 0) return;
  for (const command& group : root.subcommands) {
    if (std::ranges::count(group.subcommands, first_word, &command::name) == 0) continue;
    throw usage_error(fmt::format("the command is 'lockstep {} {}'", group.name, first_word));
  }
}

/// For the first word that was left over. CLI11 would list them all, backwards.
usage_error unexpected_word(const CLI::App& app) {
  const CLI::App& chosen = *chosen_command(app).first;
  const std::string word = app.remaining(/*recurse=*/true).at(0);
  std::vector<std::string> names;
  if (word.starts_with("--")) {
    for (const CLI::Option* option : chosen.get_options()) {
      names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
    }
    const auto meant = likely_meant(word.substr(2, word.find('=') - 2), names);
    return usage_error("there is no flag " + word +
                       (meant ? "; did you mean --" + *meant + "?" : ""));
  }
  for (const CLI::App* inner : chosen.get_subcommands({})) names.push_back(inner->get_name());
  if (names.empty() || word.starts_with('-')) return usage_error("'" + word + "' was not expected");
  const auto meant = likely_meant(word, names);
  return usage_error(fmt::format("there is no command '{}'; {}", word,
                                 meant ? "did you mean " + *meant + "?"
                                       : fmt::format("choose from {}", fmt::join(names, ", "))));
}

ending run_command_line(int argc, char** argv) {
  const command root = all_commands();
  shared_flags shared;
  CLI::App app(root.purpose, root.name);
  app.set_version_flag("--version", "lockstep " + std::string(version()));
  app.formatter(std::make_shared<plain_help>());
  app.require_subcommand(0, 1);
  declare(app, root, shared, {argv, argv + argc});

  const auto refuse = [&](const std::exception& mistake) {
    return ending{wrong_usage,
                  fmt::format("{}\nSee '{} --help'.", mistake.what(), chosen_command(app).second)};
  };
  try {
    if (argc > 1) require_group(root, argv[1]);
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (is_first_process()) app.exit(request);
    return {};
  } catch (const CLI::ExtrasError&) {
    return refuse(unexpected_word(app));
  } catch (const CLI::ParseError& mistake) {
    return refuse(mistake);
  } catch (const usage_error& mistake) {
    return refuse(mistake);
  }
  if (chosen_command(app).first->get_subcommands({}).empty()) return {};
  // Only a group of commands was named.
  if (is_first_process()) std::fputs(app.help().c_str(), stderr);
  return {wrong_usage};
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  using namespace lockstep::cli;
  // A file-size limit then fails a write, as a full disk does, and the temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  ending last;
  try {
    join_launched_group();
    last = run_command_line(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
  } catch (const std::bad_alloc&) {
    last = {failed, "out of memory"};
  } catch (const std::exception& failure) {
    last = {failed, failure.what()};
  }
  return conclude(last);
}
