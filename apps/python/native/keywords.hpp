#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <nanobind/stl/string.h>

#include "bindings.hpp"

namespace lockstep::python {

using keyword_dict = nb::typed<nb::dict, nb::str, nb::object>;

/// Fills a struct of options from keyword arguments. One that is absent or None changes nothing.
class keywords {
 public:
  explicit keywords(const keyword_dict& given) { left_.update(given); }

  template <class T>
  void read(const char* name, T& option, const char* expected) {
    const nb::object value = take(name);
    if (value.is_none() || nb::try_cast(value, option)) return;
    throw nb::type_error(complaint(name, expected, value).c_str());
  }

  template <class T, class Option>
  void choose(const char* name, Option& option,
              std::initializer_list<std::pair<const char*, T>> choices) {
    const nb::object value = take(name);
    if (value.is_none()) return;
    std::string expected;
    for (const auto& [word, meaning] : choices) {
      if (value.equal(nb::str(word))) return void(option = meaning);
      expected.append(expected.empty() ? "one of '" : ", '").append(word).append("'");
    }
    throw nb::value_error(complaint(name, expected, value).c_str());
  }

  /// Throws for a keyword that nothing has read.
  void finish() const {
    for (const auto [name, value] : left_) {
      throw nb::type_error(
          (std::string("there is no setting ") + nb::repr(name).c_str() + "; there are " + known_)
              .c_str());
    }
  }

 private:
  nb::object take(const char* name) {
    known_.append(known_.empty() ? "" : ", ").append(name);
    return left_.attr("pop")(name, nb::none());
  }

  static std::string complaint(const char* name, std::string_view expected, nb::handle value) {
    return std::string(name).append(" must be ").append(expected).append(", not ") +
           nb::repr(value).c_str();
  }

  nb::dict left_;
  std::string known_;
};

}  // namespace lockstep::python
