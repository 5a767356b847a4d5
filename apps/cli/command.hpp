// A subcommand and its flags as plain data, which main.cpp hands to CLI11.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "shared_flags.hpp"
#include "words.hpp"

namespace lockstep::cli {

struct flag {
  enum class takes : std::uint8_t { nothing, word, word_each_time, words };

  std::string name;         ///< "--top", or "FILE" for an argument.
  std::string placeholder;  ///< Stands for its value in the help.
  std::string help;
  /// Gets each word, or an empty one if it takes nothing. Throws `bad_word`.
  std::function<void(const std::string&)> store;
  takes arity = takes::word;
  std::vector<std::string> excluded = {};  ///< Flags declared before it.

  flag excluding(std::vector<std::string> names) && {
    excluded = std::move(names);
    return std::move(*this);
  }
};

/// Either it runs or it has subcommands. `run` owns whatever the flags store to.
struct command {
  std::string name;
  std::string purpose;
  std::string example;
  std::vector<flag> flags = {};
  std::function<void(const shared_flags&)> run = {};
  std::vector<command> subcommands = {};
  bool spans_processes = false;  ///< It uses `launched_group`; others refuse to run several times.
};

template <class Target, class Value>
flag switch_flag(const std::string& name, Target& target, Value value, const std::string& help) {
  return {name, "", help, [&target, value](const std::string&) { target = value; },
          flag::takes::nothing};
}

inline flag text_flag(const std::string& name, const std::string& placeholder,
                      std::optional<std::string>& target, const std::string& help) {
  return {name, placeholder, help, [&target](const std::string& word) { target = word; }};
}

template <class Target>
flag count_flag(const std::string& name, Target& target, std::uint64_t least, std::uint64_t most,
                const std::string& help) {
  return {name, "N", help,
          [=, &target](const std::string& word) { target = to_count(word, least, most); }};
}

template <class Target>
flag number_flag(const std::string& name, Target& target, double least, double most,
                 const std::string& help) {
  return {name, "X", help,
          [=, &target](const std::string& word) { target = to_number(word, least, most); }};
}

template <class Choice, class Target>
flag choice_flag(const std::string& name, Target& target,
                 const std::map<std::string, Choice>& choices, const std::string& help) {
  return {name, "WORD", help,
          [=, &target](const std::string& word) { target = to_choice(word, choices); }};
}

}  // namespace lockstep::cli
