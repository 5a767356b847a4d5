#include "write_lines.hpp"

#include <algorithm>
#include <vector>

namespace lockstep::cli {

void write_lines(runtime& rt, std::size_t count, output_file& file,
                 const std::function<void(std::string& text, range indexes)>& append) {
  constexpr std::size_t chunk_lines = 4096;
  std::vector<std::string> chunks(64);
  for (std::size_t first = 0; first < count; first += chunks.size() * chunk_lines) {
    const auto format = [&](range lines) {
      // Taken out of the vector, whose neighbouring strings share cache lines.
      std::string text = std::move(chunks[lines.start() / chunk_lines]);
      append(text, {first + lines.start(), first + lines.stop()});
      chunks[lines.start() / chunk_lines] = std::move(text);
    };
    rt.for_each(std::min(count - first, chunks.size() * chunk_lines), format,
                {.grain = chunk_lines});
    for (std::string& text : chunks) {
      file.write(text);
      text.clear();
    }
  }
}

}  // namespace lockstep::cli
