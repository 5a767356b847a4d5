#include "training_flags.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "launch.hpp"
#include "output_file.hpp"

namespace lockstep::cli {
namespace {

std::vector<std::size_t> to_hidden_layers(std::string_view word) {
  // Orthogonal initialisation takes the cube of a width.
  constexpr std::size_t widest = 8192;
  constexpr std::size_t deepest = 64;
  std::vector<std::size_t> widths = to_widths(word);
  const auto fits = [](std::size_t width) { return width >= 1 && width <= widest; };
  if (widths.size() <= deepest && std::ranges::all_of(widths, fits)) return widths;
  throw bad_word("up to 64 widths from 1 to 8192", word);
}

std::optional<double> to_concentration(std::string_view word) {
  constexpr std::string_view prefix = "dirichlet:";
  if (word == "even") return std::nullopt;
  try {
    return to_number(word.starts_with(prefix) ? word.substr(prefix.size()) : "", 1e-6, 1e6);
  } catch (const bad_word&) {
    throw bad_word("even, or dirichlet:A with A from 1e-6 to 1e6, such as dirichlet:0.5", word);
  }
}

train::compression to_compression(std::string_view word) {
  try {
    return train::compression::parse(word);
  } catch (const error&) {
    throw bad_word("none, bf16, fp8, mxfp4, or topk:F with F above 0 and at most 1", word);
  }
}

std::vector<flag> learning_flags(training_flags& all) {
  return {
      {"--hidden", "N,N", "The hidden layers' widths, or none (default 256,128)",
       [&all](const std::string& word) { all.hidden = to_hidden_layers(word); }},
      count_flag("--epochs", all.fit.epochs, 1, any_count,
                 fmt::format("Passes over the data (default {})", all.fit.epochs)),
      {"--batch", "N",
       fmt::format("Rows in a step (default {}; federated, {})", all.fit.batch,
                   all.federated.batch),
       [&all](const std::string& word) {
         all.fit.batch = all.federated.batch = to_count(word, 1);
       }},
      {"--lr", "X",
       fmt::format("The learning rate (default {}; federated, {})", all.fit.learning_rate,
                   all.federated.learning_rate),
       [&all](const std::string& word) {
         all.fit.learning_rate = all.federated.learning_rate =
             static_cast<float>(to_number(word, 1e-30, 1e30));
       }},
      count_flag("--shards", all.fit.shards, 1, train::fit_options::max_shards,
                 "Parts of a batch, which workers share out (default: from the batch's size)"),
      {"--compress", "WORD", "Send gradients as bf16, fp8, mxfp4 or topk:F (default none)",
       [&all](const std::string& word) { all.fit.compression = to_compression(word); }},
      text_flag("--device", "LIST", all.devices,
                "Keep a replica on each, such as cuda:0 or opencl:0,opencl:1 (default: the CPU)")};
}

std::vector<flag> federation_flags(training_flags& all) {
  train::federated_options& options = all.federated;
  std::vector<flag> flags = {
      count_flag("--rounds", options.rounds, 1, any_count,
                 fmt::format("Federated rounds (default {})", options.rounds)),
      {"--split", "WORD", "Deal the rows out even (default) or as dirichlet:A",
       [&all](const std::string& word) { all.concentration = to_concentration(word); }},
      number_flag(
          "--sample", options.sample, 0, 1,
          fmt::format("The share of clients asked in a round (default {})", options.sample)),
      count_flag("--local-epochs", options.local_epochs, 1, any_count,
                 fmt::format("A client's passes over its rows (default {})", options.local_epochs)),
      number_flag("--dropout", options.dropout, 0, 1,
                  "The chance that a client never answers (default 0)"),
      number_flag("--quorum", options.quorum, 0, 1,
                  "End a round when this share of those asked has answered (default 1)"),
      number_flag("--deadline", options.deadline, 0, any_number,
                  "Or after so many simulated seconds (default: none)")};
  for (flag& each : flags) {
    each.store = [&all, name = each.name, store = each.store](const std::string& word) {
      all.federated_flags.push_back(name);
      store(word);
    };
  }
  flags.insert(flags.begin(), count_flag("--federated", all.clients, 1, train::max_clients,
                                         "Train by federated averaging over N clients")
                                  .excluding({"--epochs", "--shards", "--compress", "--device"}));
  return flags;
}

}  // namespace

std::vector<flag> training_flags::flags() {
  std::vector<flag> all = {
      {"DATA", "", "A CSV, IDX or .npy file, or a folder of the last two; or one for each client",
       [this](const std::string& word) { data.paths.push_back(word); }, flag::takes::words},
      text_flag("--out", "FILE", out, "Save the model here, as safetensors"),
      choice_flag<train::task>("--task", data.options.task,
                               {{"classification", train::task::classification},
                                {"regression", train::task::regression}},
                               "classification or regression (default: from the answers)"),
      {"--test", "DATA", "Score the model on this",
       [this](const std::string& word) { data.options.test = word; }},
      number_flag("--hold-out", hold_out, 0, 0.9,
                  "Without a test set, score on this share of the rows (default 0.2)")
          .excluding({"--test"})};
  for (const std::vector<flag>& more :
       {data.flags(), learning_flags(*this), federation_flags(*this), checkpoints.flags("step")}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

void training_flags::check() const {
  const std::size_t files = data.paths.size();
  if (files == 0)
    throw usage_error("name the DATA to train on: a CSV, IDX or .npy file, or a folder");
  if (!clients && !federated_flags.empty()) {
    throw usage_error(federated_flags.front() + " needs --federated N");
  }
  if (files > 1 && clients != files) {
    throw usage_error(fmt::format(
        "{0} files are {0} clients' data; pass --federated {0}, or name a test set with --test",
        files));
  }
  if (files > 1 && std::ranges::count(federated_flags, "--split") > 0) {
    throw usage_error("--split deals out one file, and here each client has its own");
  }
  const auto is_standard_input = [](const std::string& path) {
    return path == "-" || path == "/dev/stdin";
  };
  if (launched_group() != nullptr && (std::ranges::any_of(data.paths, is_standard_input) ||
                                      is_standard_input(data.options.test.value_or("")))) {
    throw usage_error(
        "every process reads the data, and a launcher gives standard input to only one; name a "
        "file that each machine has");
  }
  if (!out || !is_first_process()) return;
  data.protect_from(*out, "--out");
  std::error_code missing;
  const auto status = std::filesystem::status(*out, missing);
  if (*out == "-" || (exists(status) && !is_regular_file(status))) {
    throw usage_error("--out takes the name of a file, such as model.safetensors");
  }
  const output_file trial(*out, "--out");
}

}  // namespace lockstep::cli
