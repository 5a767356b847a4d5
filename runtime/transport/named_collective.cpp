// What the templates of `buffer_collectives` work out and check at compile time, done at run time.

#include <algorithm>
#include <array>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/named_collective.hpp>
#include <lockstep/narrow.hpp>
#include <lockstep/process_group.hpp>

#include "collective/terms.hpp"

namespace lockstep {

struct detail::named_call {
  named_call(const collective_call& described) : type(described.type), call(described) {
    call.type = type;
  }
  named_call(const named_call&) = delete;
  named_call& operator=(const named_call&) = delete;

  std::string type;
  collective_call call;
};

namespace {

struct named_format {
  std::string_view name;
  detail::format numbers;
  std::size_t bytes;
};

template <class T>
constexpr named_format format_named(std::string_view name) {
  return {name, detail::format_of<T>(), sizeof(T)};
}

constexpr std::array named_formats = {format_named<std::int8_t>("int8"),
                                      format_named<std::int16_t>("int16"),
                                      format_named<std::int32_t>("int32"),
                                      format_named<std::int64_t>("int64"),
                                      format_named<std::uint8_t>("uint8"),
                                      format_named<std::uint16_t>("uint16"),
                                      format_named<std::uint32_t>("uint32"),
                                      format_named<std::uint64_t>("uint64"),
                                      format_named<float>("float32"),
                                      format_named<double>("float64"),
                                      format_named<float16>("float16"),
                                      format_named<bfloat16>("bfloat16"),
                                      format_named<float8_e4m3>("float8_e4m3"),
                                      format_named<float8_e5m2>("float8_e5m2"),
                                      format_named<mxfp8>("mxfp8"),
                                      format_named<mxfp4>("mxfp4")};

/// The value from `first` to `last` that `name_for` calls `word`.
template <class Value, class Name>
Value value_called(std::string_view word, const char* kinds, Value first, Value last,
                   const Name& name_for) {
  std::string known;
  for (auto each = static_cast<std::size_t>(first); each <= static_cast<std::size_t>(last);
       ++each) {
    const std::string_view name = name_for(static_cast<Value>(each));
    if (name == word) return static_cast<Value>(each);
    known += (known.empty() ? "" : ", ") + std::string(name);
  }
  throw error("'" + std::string(word) + "' is none of the " + kinds + ": " + known);
}

std::string_view name_of_pattern(detail::pattern shape) {
  return verb_of(shape).substr(std::string_view("called ").size());
}

bool has_operation(detail::format numbers, detail::opcode code) {
  using detail::format;
  const bool is_real = numbers == format::float32 || numbers == format::float64;
  if (code == detail::opcode::exact_sum) return is_real;
  const bool is_whole = !is_real && !is_narrow(numbers);
  return code == detail::opcode::mean ? !is_whole : is_whole || !is_bitwise(code);
}

}  // namespace

named_collective::named_collective(const detail::collective_call& call)
    : call_(std::make_shared<const detail::named_call>(call)) {}

named_collective named_collective::movement(std::string_view name, std::string_view type,
                                            std::size_t item_bytes) {
  using enum detail::pattern;
  const auto shape =
      value_called(name, "collectives that only move data", broadcast, all_to_all, name_of_pattern);
  if (item_bytes == 0) throw error("an item of a collective cannot be empty");
  return named_collective(detail::collective_call{
      .verb = verb_of(shape), .type = type, .bytes = item_bytes, .shape = shape});
}

named_collective named_collective::reduction(std::string_view name, std::string_view type,
                                             std::string_view format, std::string_view operation) {
  using detail::opcode;
  using detail::pattern;
  const pattern shape = value_called(name, "reductions", pattern::all_reduce,
                                     pattern::exclusive_scan, name_of_pattern);
  const named_format& items =
      named_formats[value_called(format, "formats", std::size_t{0}, named_formats.size() - 1,
                                 [](std::size_t index) { return named_formats[index].name; })];
  const opcode code = value_called(operation, "operations", opcode::sum, opcode::bit_xor,
                                   [](opcode each) { return name_of(each); });
  if (!has_operation(items.numbers, code)) {
    throw error("there is no " + std::string(operation) + " of " + std::string(format));
  }
  return named_collective(detail::collective_call{.verb = verb_of(shape),
                                                  .type = type,
                                                  .operation = name_of(code),
                                                  .bytes = items.bytes,
                                                  .shape = shape,
                                                  .numbers = items.numbers,
                                                  .code = code});
}

void process_group::call(const named_collective& which, const collective_arguments& given,
                         call_site at) {
  using enum detail::pattern;
  const detail::collective_call& made = which.call_->call;
  const auto refuse = [&](const std::string& what) {
    throw error("process " + std::to_string(id_) + " " + std::string(made.verb) + " at " + at.file +
                ":" + std::to_string(at.line) + " with " + what);
  };
  const auto items_in = [&](std::span<const std::byte> buffer) {
    if (buffer.size() % made.bytes != 0) {
      refuse("a buffer of " + std::to_string(buffer.size()) + " bytes, but an item has " +
             std::to_string(made.bytes));
    }
    return buffer.size() / made.bytes;
  };

  const detail::pattern shape = made.shape;
  if (given.counts && shape != reduce_scatter && shape < gather)
    refuse("counts, but it takes none");
  if (given.receive_counts.has_value() != (shape == all_to_all && given.counts)) {
    refuse(shape == all_to_all ? "only one of its two lists of counts"
                               : "receive counts, but it takes none");
  }
  const std::span<const std::byte> in = shape == detail::pattern::broadcast ? given.out : given.in;
  submit({.call = made,
          .site = at,
          .in = in.data(),
          .in_items = items_in(in),
          .out = given.out.data(),
          .out_items = items_in(given.out),
          .root = has_root(shape) ? given.root : detail::rank_record::no_root,
          .counts = given.counts ? &*given.counts : nullptr,
          .receive_counts = given.receive_counts ? &*given.receive_counts : nullptr});
}

}  // namespace lockstep
