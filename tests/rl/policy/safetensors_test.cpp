#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/learn/detail/safetensors.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using learn::detail::safetensors_reader;
using learn::detail::safetensors_writer;

std::string with_header(const std::string& header, std::size_t data_bytes = 0) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(header.size() >> 8 * i);
  return bytes + header + std::string(data_bytes, '\0');
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets) {
  return '"' + name + R"(":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + offsets +
         "}";
}

}  // namespace

TEST_CASE("tensors of each type come back, with the metadata") {
  const scratch_folder folder;
  const std::vector<float> matrix{1, 2, 3, 4, 5, 6};
  safetensors_writer out;
  out.metadata = {{"note", "\"caf\xe9\"\n"}};
  out.add<float>("matrix", {2, 3}, matrix);
  out.add<double>("empty", {0}, {});
  out.add<std::int64_t>("scalar", {}, std::vector<std::int64_t>{-7});
  CHECK_THROWS_WITH(out.add<float>("matrix", {6}, matrix), says("is taken"));
  CHECK_THROWS_WITH(out.add<float>("other", {5}, matrix), says("6 values, but the shape [5]"));
  out.save(folder.path() / "t");

  safetensors_reader in(folder.path() / "t");
  CHECK(in.metadata().at("note") == "\"caf\uFFFD\"\n");
  CHECK(in.read<float>("matrix", {2, 3}) == matrix);
  CHECK(in.read<double>("empty", {0}).empty());
  CHECK(in.read<std::int64_t>("scalar", {}).at(0) == -7);
  CHECK_THROWS_WITH(in.read<float>("matrix", {3, 2}), says("is [2,3], not [3,2]"));
  CHECK_THROWS_WITH(in.read<double>("matrix", {2, 3}), says(R"(is "F32", not "F64")"));
  CHECK_THROWS_WITH(in.shape("absent"), says("no tensor \"absent\""));
}

TEST_CASE("a file that is not whole safetensors is refused, with its name and the cause") {
  const std::string pair = entry("a", "[2]", "[0,8]");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is empty"},
      {"PK\3\4 as torch.save writes", "not a safetensors file"},
      {std::string(8, '\xff') + "{}", "inside its header"},
      {with_header("{" + std::string(1 << 20, ' ') + "}"), "over 1 MiB"},
      {with_header("{\"a\""), "not JSON"},
      {with_header("{\"a\":" + std::string(50'000, '[') + std::string(50'000, ']') + "}"),
       "malformed"},
      {with_header(R"({"__metadata__":{"a":1}})"), "malformed"},
      {with_header("{" + entry("a", "[-2]", "[0,8]") + "}", 8), "malformed"},
      {with_header("{" + entry("a", "[2]", "[8,0]") + "}", 8), "malformed"},
      {with_header("{" + pair + "}", 7), "cut short"},
      {with_header("{" + pair + "}", 9), "too long"},
      {with_header("{" + pair + "," + entry("b", "[2]", "[4,12]") + "}", 12), "overlap"},
  };
  const scratch_folder folder;
  for (const auto& [bytes, cause] : cases) {
    const fs::path file = folder.write("bad", bytes);
    CHECK_THROWS_WITH(safetensors_reader(file), says(file.string()) && says(cause));
  }
  CHECK_THROWS_WITH(safetensors_reader(folder.path()), says("Is a directory"));
  CHECK_THROWS_WITH(safetensors_reader(folder.path() / "absent"), says("No such file"));
}

TEST_CASE("a shape whose size wraps round is not believed") {
  const scratch_folder folder;
  const std::size_t huge = (std::size_t{1} << 62) + 2;
  const std::string header = "{" + entry("a", "[" + std::to_string(huge) + "]", "[0,8]") + "}";
  safetensors_reader in(folder.write("t", with_header(header, 8)));
  CHECK_THROWS_WITH(in.read<float>("a", {huge}), says("does not fit its shape"));
}

TEST_CASE("saving keeps a link and the mode, and leaves nothing else") {
  const scratch_folder folder;
  const fs::path real = folder.write("real", "old");
  fs::permissions(real, fs::perms(0640));
  fs::create_symlink("real", folder.path() / "link");
  const safetensors_writer out;
  out.save(folder.path() / "link");

  CHECK(safetensors_reader(real).metadata().empty());
  CHECK(fs::status(real).permissions() == fs::perms(0640));
  CHECK_THROWS_WITH(out.save(folder.path()), says("it is not a file"));
  CHECK_THROWS_WITH(out.save(folder.path() / "absent/t"), says("absent/t: No such file"));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

}  // namespace lockstep::test
