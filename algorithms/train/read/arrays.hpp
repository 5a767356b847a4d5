// IDX and .npy files: a header, and then an array whose first index is the row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace lockstep::train::readers {

struct array_header {
  /// As NumPy has it: 'b'oolean, 'i'nteger, 'u'nsigned, 'f'loat, 'S' for bytes or 'U'nicode.
  char kind = 'u';
  std::size_t item_bytes = 1;
  bool big_endian = false;
  /// The first index varies fastest.
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;

  bool holds_text() const { return kind == 'S' || kind == 'U'; }
  std::size_t rows() const { return shape.front(); }
  /// The items of a row.
  std::size_t width() const;
};

bool starts_array(byte_stream& stream);

/// Reads up to the first item. Throws `load_error` for an array that is empty or cannot be held.
array_header read_array_header(const request& asked, byte_stream& stream);

/// These read the rest of the stream, and give the items row by row. A number that is not finite
/// as a `Real` is refused.
template <class Real>
std::vector<Real> read_numbers(const array_header& header, byte_stream& stream);
std::vector<std::string> read_words(const array_header& header, byte_stream& stream);

/// A folder's files of inputs. Throws `load_error` unless there is at least one.
struct folder_inputs {
  std::optional<std::filesystem::path> training;
  std::optional<std::filesystem::path> test;
};
folder_inputs inputs_in(const std::filesystem::path& folder);

/// The file beside `inputs` that is named for its answers: y_train.npy for x_train.npy.
std::optional<std::filesystem::path> answers_beside(const std::filesystem::path& inputs);

}  // namespace lockstep::train::readers
