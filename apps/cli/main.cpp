// The command line of `lockstep`. A subcommand is a struct of flags and a function, in a file of
// its own; only this file includes CLI11, which is slow to compile.

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <functional>
#include <limits>
#include <map>
#include <new>
#include <string>
#include <system_error>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "devices_command.hpp"
#include "pagerank_command.hpp"
#include "shared_flags.hpp"
#include "terminal.hpp"
#include "topo_command.hpp"

namespace lockstep::cli {
namespace {

enum exit_status { done = 0, failed = 1, wrong_usage = 2 };

constexpr std::size_t most_workers = layout::max_workers;
constexpr std::size_t any_count = std::numeric_limits<std::size_t>::max();

/// Leaves out CLI11's notes on which flags exclude which.
class plain_help : public CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_items_expected_max() > 0 ? " " + option->get_type_name() : "";
  }
};

/// Adds a flag that takes one word and hands it to `store`.
template <class Store>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& help,
                       Store store) {
  CLI::callback_t take = [store = std::move(store)](const CLI::results_t& words) {
    store(words.back());
    return true;
  };
  return command.add_option(name, std::move(take), help);
}

/// CLI11's own conversions would take "-1" for a huge count, "010" for 8 and "nan" for a number.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& name, Target& target, Number least,
                        Number most, const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    Number value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc() || stop != end || !(value >= least && value <= most)) {
      const bool unbounded = most == std::numeric_limits<Number>::max();
      throw usage_error(fmt::format("{} takes a {} {}, not '{}'", name,
                                    std::is_integral_v<Number> ? "whole number" : "number",
                                    unbounded ? fmt::format("of at least {}", least)
                                              : fmt::format("from {} to {}", least, most),
                                    text));
    }
    target = value;
  };
  return add_value(command, name, help, store)->type_name(std::is_integral_v<Number> ? "N" : "X");
}

template <class Choice, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::map<std::string, Choice>& choices, const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    const auto chosen = choices.find(text);
    if (chosen == choices.end()) {
      std::string known;
      for (const auto& choice : choices) known += fmt::format("'{}', ", choice.first);
      throw usage_error(fmt::format("{} takes one of {}not '{}'", name, known, text));
    }
    target = chosen->second;
  };
  return add_value(command, name, help, store)->type_name("WORD");
}

CLI::Option* add_text(CLI::App& command, const std::string& name,
                      std::optional<std::string>& target, const std::string& help) {
  const auto store = [&target](const std::string& text) { target = text; };
  return add_value(command, name, help, store);
}

/// Adds a subcommand that takes the shared flags and calls `run`.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& purpose,
                      const std::string& example,
                      const std::function<void(const shared_flags&)>& run) {
  CLI::App& command = *parent.add_subcommand(name, purpose);
  command.footer("Example:\n  " + example);
  const auto flags = std::make_shared<shared_flags>();
  command.callback([=] { run(*flags); });

  for (CLI::Option* option : {
           add_number(command, "--workers", flags->workers, std::size_t{1}, most_workers,
                      "Threads to use (default: one for each core)"),
           add_choice<placement>(command, "--placement", flags->placement,
                                 {{"compact", placement::compact},
                                  {"spread", placement::spread},
                                  {"none", placement::none}},
                                 "Pin them compact (default), spread or none"),
           add_text(command, "--topology", flags->topology_file,
                    "Act as the machine that lstopo saved, unpinned")
               ->type_name("FILE.xml"),
           add_number(command, "--seed", flags->seed, std::uint64_t{0},
                      std::numeric_limits<std::uint64_t>::max(),
                      "Seed of anything random (default 0)"),
           command.add_flag("--json", flags->json, "Print one JSON object"),
       }) {
    option->group("Options of every command");
  }
  return command;
}

void add_graph_input(CLI::App& command, graph_input& input) {
  graph::load_options& options = input.options;
  CLI::Option* const file =
      add_text(command, "FILE", input.file,
               "An edge list or Matrix Market file, gzipped or not; - for standard input")
          ->type_name("");
  CLI::Option* const generate = add_text(command, "--generate", input.recipe,
                                         "kron:S or uniform:S (2^S vertices), or grid:N (N by N)")
                                    ->type_name("RECIPE")
                                    ->excludes(file);
  CLI::Option* const directed = command.add_flag_callback(
      "--directed", [&] { options.direction = graph::direction::directed; },
      "Edges lead one way (default, unless the file says otherwise)");
  command
      .add_flag_callback(
          "--undirected", [&] { options.direction = graph::direction::undirected; },
          "Edges lead both ways (default with --generate)")
      ->excludes(directed);
  add_choice<char>(command, "--separator", options.separator,
                   {{"space", ' '},
                    {"tab", '\t'},
                    {"comma", ','},
                    {",", ','},
                    {"semicolon", ';'},
                    {";", ';'},
                    {"bar", '|'},
                    {"|", '|'}},
                   "space, tab, comma, semicolon or bar (default: detected)")
      ->excludes(generate);
  CLI::Option* const header = command
                                  .add_flag_callback(
                                      "--header", [&] { options.header = true; },
                                      "The first row names the columns (default: detected)")
                                  ->excludes(generate);
  command
      .add_flag_callback(
          "--no-header", [&] { options.header = false; }, "The first row is an edge")
      ->excludes(generate, header);
}

void add_pagerank(CLI::App& graph_commands) {
  const auto flags = std::make_shared<pagerank_flags>();
  graph::pagerank_options& options = flags->options;
  CLI::App& command =
      add_command(graph_commands, "pagerank", "Rank a graph's vertices by PageRank",
                  "lockstep graph pagerank edges.txt.gz --top 5 --output ranks.tsv",
                  [=](const shared_flags& shared) { run_pagerank(shared, *flags); });
  add_graph_input(command, flags->input);
  add_number(command, "--damping", options.damping, 0.0, 1.0,
             fmt::format("The chance of following an edge (default {})", options.damping));
  CLI::Option* const iterations = add_number(command, "--iterations", options.iterations,
                                             std::size_t{0}, any_count, "Run exactly N supersteps");
  add_number(command, "--tolerance", options.tolerance, 0.0, std::numeric_limits<double>::max(),
             "Stop when a superstep changes the ranks by at most X in total");
  add_number(command, "--max-iterations", options.max_iterations, std::size_t{1}, any_count,
             fmt::format("Give up on converging after N (default {})", options.max_iterations))
      ->excludes(iterations);
  add_choice<bool>(command, "--precision", flags->double_precision,
                   {{"float", false}, {"single", false}, {"double", true}},
                   "float (default) or double");
  add_text(command, "--device", flags->devices,
           "Run on devices, such as cuda:0 or opencl:0,opencl:1 (default: the CPU)")
      ->type_name("LIST");
  add_number(command, "--top", flags->top, std::size_t{0}, any_count,
             fmt::format("Show the best N vertices (default {})", flags->top));
  add_text(command, "--output", flags->output, "Write every vertex's name, a tab and its value")
      ->type_name("FILE");
}

void add_devices(CLI::App& app) {
  const auto flags = std::make_shared<devices_flags>();
  CLI::App& command = add_command(app, "devices", "List devices, and why a plug-in is unusable",
                                  "lockstep devices --check opencl:0",
                                  [=](const shared_flags& shared) { run_devices(shared, *flags); });
  command.add_option("DEVICE", flags->ids, "Only these, such as cuda:0 (default: all)")
      ->type_name("");
  command.add_flag("--check", flags->check, "Run the conformance suite on each");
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

exit_status run_command_line(int argc, char** argv) {
  CLI::App app("Lockstep, a bulk-synchronous runtime for multicore machines", "lockstep");
  app.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
  app.footer("Example:\n  lockstep graph pagerank --generate kron:16");
  app.formatter(std::make_shared<plain_help>());
  app.require_subcommand(0, 1);

  add_pagerank(*app.add_subcommand("graph", "Analyse a graph"));
  add_devices(app);
  add_command(app, "topo", "Draw the machine, and where the workers go",
              "lockstep topo --workers 4 --placement spread", run_topo);

  const auto refuse = [&](const std::exception& mistake) {
    complain(fmt::format("{}\nSee '{} --help'.", mistake.what(), chosen_command(app).second));
    return wrong_usage;
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return done;
  } catch (const CLI::ParseError& mistake) {
    return refuse(mistake);
  } catch (const usage_error& mistake) {
    return refuse(mistake);
  }
  if (chosen_command(app).first->get_subcommands({}).empty()) return done;
  std::fputs(app.help().c_str(), stderr);  // only a group of commands was named
  return wrong_usage;
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  using namespace lockstep::cli;
  // A file-size limit then fails a write, as a full disk does, and the temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const exit_status status = run_command_line(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& failure) {
    complain(failure.what());
  }
  return failed;
}
