#include "report/json_stream.hpp"

#include <algorithm>
#include <istream>
#include <iterator>
#include <utility>

#include <nlohmann/json.hpp>

namespace lockstep::cli {
namespace {

using document = nlohmann::json;
using json_fault = bad_json::cause;

constexpr std::size_t longest_token = std::size_t{64} << 10;
constexpr std::size_t most_held_values = std::size_t{1} << 20;
constexpr std::size_t most_held_bytes = std::size_t{16} << 20;
constexpr std::size_t deepest_nesting = 32;

/// The parser keeps all that it has read since its last string or number, so that is counted.
struct metered_input {
  std::streambuf& source;
  std::size_t position = 0;
  std::size_t last_token = 0;
  bool has_ended = false;
};

class metered_iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  explicit metered_iterator(metered_input& input) : input_(&input) {}

  char operator*() const { return static_cast<char>(input_->source.sgetc()); }
  metered_iterator& operator++() {
    input_->source.sbumpc();
    if (++input_->position - input_->last_token > longest_token) {
      throw bad_json(json_fault::too_large, "a string or a gap of over 64 KiB");
    }
    return *this;
  }
  /// It is only ever compared with the end.
  bool operator==(const metered_iterator& /*end*/) const {
    return input_->has_ended = input_->source.sgetc() == std::streambuf::traits_type::eof();
  }

 private:
  metered_input* input_;
};

/// nlohmann-json's SAX interface.
class document_builder {
 public:
  document_builder(document& root, metered_input& input, const std::vector<streamed_array>& arrays)
      : root_(root), input_(input), arrays_(arrays), streamed_bytes_(arrays.size()) {}

  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(std::int64_t value) { return put_token(value); }
  bool number_unsigned(std::uint64_t value) { return put_token(value); }
  bool number_float(double value, const std::string& /*text*/) { return put_token(value); }
  bool string(const std::string& value) { return put_token(value); }
  bool binary(const document::binary_t& /*value*/) { return put(nullptr); }
  bool start_object(std::size_t /*size*/) { return open(document::object()); }
  bool start_array(std::size_t /*size*/) { return open(document::array()); }
  bool end_array() { return open_.pop_back(), true; }

  bool key(const std::string& name) {
    input_.last_token = input_.position;
    open_.back().key = name;
    return true;
  }

  bool end_object() {
    const frame closed = std::move(open_.back());
    open_.pop_back();
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      if (!is_inside(arrays_[index])) continue;
      const std::size_t bytes = offset_held() - closed.bytes_before;
      streamed_bytes_[index] += bytes;
      if (streamed_bytes_[index] > arrays_[index].most_bytes) {
        throw bad_json(json_fault::too_large, "over " +
                                                  std::to_string(arrays_[index].most_bytes >> 20) +
                                                  " MiB of " + arrays_[index].path.back());
      }
      arrays_[index].take(*closed.value);
      open_.back().value->get_ref<document::array_t&>().pop_back();
      held_values_ = closed.values_before;
      released_bytes_ += bytes;
      last_value_ = closed.bytes_before;
    }
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const document::exception& /*why*/) {
    if (!root_.is_object()) throw bad_json(json_fault::no_object, "");
    throw bad_json(
        input_.has_ended && !open_.empty() ? json_fault::cut_short : json_fault::malformed,
        "byte " + std::to_string(std::min(position, input_.position)));
  }

 private:
  struct frame {
    document* value;
    std::size_t values_before;
    std::size_t bytes_before;
    std::string key = {};
  };

  std::size_t offset_held() const { return input_.position - released_bytes_; }

  bool is_inside(const streamed_array& array) const {
    return open_.size() == array.path.size() + 1 && open_.back().value->is_array() &&
           std::equal(array.path.begin(), array.path.end(), open_.begin(),
                      [](const std::string& name, const frame& at) { return name == at.key; });
  }

  document& place(document value) {
    if (++held_values_ > most_held_values || offset_held() > most_held_bytes) {
      throw bad_json(json_fault::too_large, "a part with over a million values or 16 MiB");
    }
    last_value_ = offset_held();
    if (open_.empty()) {
      if (!value.is_object()) throw bad_json(json_fault::no_object, "");
      return root_ = std::move(value);
    }
    document& parent = *open_.back().value;
    return parent.is_array() ? parent.emplace_back(std::move(value))
                             : parent[open_.back().key] = std::move(value);
  }

  bool put(document value) { return place(std::move(value)), true; }

  bool put_token(document value) {
    input_.last_token = input_.position;
    return put(std::move(value));
  }

  bool open(document empty) {
    if (open_.size() == deepest_nesting) {
      throw bad_json(json_fault::too_large, "values nested over 32 deep");
    }
    // The comma and the blanks before an object go when it does.
    const std::size_t values = held_values_;
    const std::size_t bytes = last_value_;
    open_.push_back({&place(std::move(empty)), values, bytes});
    return true;
  }

  document& root_;
  metered_input& input_;
  const std::vector<streamed_array>& arrays_;
  std::vector<std::size_t> streamed_bytes_;
  std::vector<frame> open_;
  std::size_t held_values_ = 0;
  std::size_t released_bytes_ = 0;
  std::size_t last_value_ = 0;  // the text held when the latest value that is still held began
};

}  // namespace

nlohmann::json read_streaming(std::istream& input, const std::vector<streamed_array>& arrays) {
  metered_input metered{*input.rdbuf()};
  document root;
  document_builder builder(root, metered, arrays);
  document::sax_parse(metered_iterator(metered), metered_iterator(metered), &builder);
  return root;
}

}  // namespace lockstep::cli
