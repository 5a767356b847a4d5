#include <algorithm>
#include <array>

#include <zlib.h>

#include <lockstep/runtime.hpp>
#include <lockstep/train/load.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::train {
namespace {

using namespace std::string_literals;
using numbers = std::vector<float>;
using indexes = std::vector<std::uint32_t>;
using words = std::vector<std::string>;
using test::says;

struct data_folder : test::scratch_folder {
  runtime rt{{.workers = 2}};

  dataset read(std::string_view text, const load_options& options = {}) {
    return load(rt, std::array{write("data", text)}, options).training.front();
  }

  void write_gzip(const std::string& name, const std::string& bytes) const {
    gzFile file = gzopen((path() / name).c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
  }
};

std::string idx(const std::vector<std::uint32_t>& shape, const std::string& items) {
  std::string bytes = "\0\0\x08"s + static_cast<char>(shape.size());
  for (const std::uint32_t extent : shape) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(extent >> shift);
  }
  return bytes + items;
}

std::string npy(const std::string& dtype, const std::string& shape, const std::string& items) {
  const std::string header =
      "{'descr': " + dtype + ", 'fortran_order': False, 'shape': " + shape + "}";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + items;
}

TEST_CASE("a table is read alike however it was saved") {
  data_folder in;
  for (const char* text : {
           "a,label,b\n1.5,dog,-2\n3,cat,1\n",
           "\xef\xbb\xbfsep=;\r\nMy pets;;\r\na;label;b;\r\n1,5;dog;-2;\r\n;;;\r\n3;cat;1;\r\n",
           ",a,label,b\n0,1.5,\"dog\",-2\n1,3e0, cat ,True",
           "\"a\" \"label\" \"b\"\n\"1\" 1.5 \"dog\" -2\n\"2\" 3 \"cat\" 1\n",
           "# a\tlabel\tb\n1.5\tdog\t-2\n# a remark\n3\tcat\t+1\n",
           "a,label,b\n1.5,dog,-2\na,label,b\n3,cat,1\n",
       }) {
    CAPTURE(text);
    const dataset data = in.read(text);
    CHECK(data.inputs == numbers{1.5F, -2, 3, 1});
    CHECK(data.labels == indexes{1, 0});
    CHECK(data.classes == words{"cat", "dog"});
    CHECK(data.feature_names == words{"a", "b"});
  }
  CHECK(in.read("1,2,0\n3,4,1\n", {.answers = {"3"}, .ignored = {"1"}}).inputs == numbers{2, 4});
  CHECK(in.read("label,a\n#1,1\n\"b\nc\",2\ncaf\xe9,3\n").classes == words{"#1", "b c", "café"});
}

TEST_CASE("a bad cell is refused with its line, row and column") {
  data_folder in;
  const std::string start = "a,b,label\n1,2,0\n\n2,3,1\n";
  for (const auto& [row, cause] : std::vector<std::pair<const char*, const char*>>{
           {"1,,0", "row 3, column 'b': the cell is empty"},
           {"1,x,0", "row 3, column 'b': 'x' is not a number"},
           {"#N/A,1,0", "row 3, column 'a': '#N/A' is not a number"},
           {"nan,1,0", "row 3, column 'a': 'nan' is not a finite number"},
           {"1e39,1,0", "row 3, column 'a': '1e39' is too large"},
           {"\"1,234\",1,0", "row 3, column 'a': '1,234' may have a fraction or thousands"},
           {"1,2", "row 3, column 'label': the cell is missing"},
           {"1,2,", "row 3, column 'label': the answer is missing"},
           {"1,2,NA", "row 3, column 'label': 'NA' marks a missing answer"},
           {"1,2,one", "row 3, column 'label': 'one' is not a number, unlike most"},
           {"1,2,0,4", "this row has 4 columns where the header has 3"}}) {
    CHECK_THROWS_WITH(in.read(start + row), says("data, line 5: "s + cause));
  }
  std::string many = start;
  for (int i = 0; i < 100'000; ++i) many += "1,2,1\n";
  CHECK_THROWS_WITH(in.read(many + "1,?,1\n" + many + "?,1,1\n"),
                    says("line 100005: row 100003, "));
  CHECK_THROWS_WITH(in.read(many, {.memory_limit = 1 << 20}), says("of memory"));
  CHECK_THROWS_WITH(in.read("a,b\n1,2\n"), says("pass --label 'b'"));
  CHECK_THROWS_WITH(in.read("a,a,label\n1,2,3\n"), says("two columns are called 'a'"));
  CHECK_THROWS_WITH(in.read("a,label\n"), says("a header but no rows"));
  CHECK_THROWS_WITH(in.read("a,label\n1,x\n2,x\n"), says("every answer is 'x'"));
}

TEST_CASE("whole numbers that recur are classes, unless the task is stated") {
  data_folder in;
  const std::string few = "a,label\n1,10\n2,9\n3,10.0\n4,9\n";
  CHECK(in.read(few).classes == words{"9", "10"});
  CHECK(in.read(few, {.task = task::regression}).targets == numbers{10, 9, 10, 9});
  const std::string prices = "a,label\n1,100\n2,250\n3,90\n";
  CHECK(in.read(prices).task() == task::regression);
  CHECK(in.read(prices, {.task = task::classification}).labels == indexes{1, 2, 0});
  CHECK(in.read("a,label\n1,0.5\n2,1\n3,1\n4,1\n").task() == task::regression);
  CHECK(in.read("a,b,c\n1,2,3\n", {.answers = {"c", "a"}}).targets == numbers{3, 1});
}

TEST_CASE("a class that may be a slip gets a warning") {
  data_folder in;
  std::string heard;
  const load_options options{.on_warning = [&](const std::string& message) { heard += message; }};
  const std::string start = "a,label\n1,cat\n2,cat\n3,dog\n4,dog\n";
  in.read(start, options);
  CHECK(heard.empty());
  in.read(start + "5,dgo\n", options);
  CHECK_THAT(heard, says("only one row has the class 'dgo'"));
  in.read(start + "5,Cat\n6,Cat\n", options);
  CHECK_THAT(heard, says("'Cat' and 'cat' are different classes"));
}

TEST_CASE("several files share their classes, and their columns are matched by name") {
  data_folder in;
  const std::array clients{in.write("1", "a,b,label\n1,2,z\n"),
                           in.write("2", "label,b,a\nx,4,3\n")};
  const loaded_data all = load(in.rt, clients, {.test = in.write("3", "id,b,a,label\nq,6,5,y\n")});
  CHECK(all.training[0].labels == indexes{2});
  CHECK(all.training[1].inputs == numbers{3, 4});
  CHECK(all.test.value().inputs == numbers{5, 6});
  CHECK(all.test.value().labels == indexes{1});

  const model fresh = model::untrained(in.rt, all.training, {}, 0);
  const auto for_model = [&](const char* text) {
    return load_for(in.rt, fresh, in.write("4", text));
  };
  CHECK(for_model("b,note,a\n8,hello,7\n").inputs == numbers{7, 8});
  CHECK_FALSE(for_model("7,8\n").has_answers());
  CHECK_THROWS_WITH(for_model("a,c\n1,2\n"), says("it lacks the column 'b', which the model has"));
  CHECK_THROWS_WITH(for_model("1,2,3\n"), says("it has 3 features, but the model has 2"));
  CHECK_THROWS_WITH(for_model("a,b,label\n1,2,w\n"), says("'w' is not one of the model's classes"));
}

TEST_CASE("a folder of IDX files gives a training set and a test set") {
  data_folder in;
  in.write_gzip("train-images-idx3-ubyte.gz", idx({2, 1, 2}, "\1\2\3\xff"));
  in.write("train-labels-idx1-ubyte", idx({2}, "\1\0"s));
  in.write("t10k-images.idx3-ubyte", idx({1, 1, 2}, "\5\6"));
  CHECK_THROWS_WITH(load(in.rt, std::array{in.path()}), says("t10k-images.idx3-ubyte: no answers"));
  in.write_gzip("t10k-labels-idx1-ubyte.gz", idx({1}, "\1"));
  const loaded_data all = load(in.rt, std::array{in.path()});
  CHECK(all.training[0].inputs == numbers{1, 2, 3, 255});
  CHECK(all.training[0].labels == indexes{1, 0});
  CHECK(all.training[0].same_units);
  CHECK(all.test.value().inputs == numbers{5, 6});
  in.write("train-labels-idx1-ubyte", idx({3}, "\1\1\1"));
  CHECK_THROWS_WITH(load(in.rt, std::array{in.path()}),
                    says("answers for 3 rows, but the inputs have 2"));
}

TEST_CASE("files that NumPy wrote are read in any order, dtype and version") {
  data_folder in;
  const std::filesystem::path stored = LOCKSTEP_STORED_FILES;
  numbers counting(24);
  std::ranges::generate(counting, [next = 0.0F]() mutable { return next++; });
  for (const char* name : {"fortran_big_endian.npy", "version2_f2.npy", "version3_i8.npy"}) {
    const dataset data =
        load(in.rt, std::array{stored / name}, {.answers = {stored / "words.npy"}}).training[0];
    CHECK(data.inputs == counting);
    CHECK(data.classes == words{"b", "cd", "é"});
    CHECK(data.labels == indexes{2, 0, 2, 1});
  }
  const auto one_hot = in.write("hot", npy("'|b1'", "(2, 2)", "\0\1\1\0"s));
  const dataset data = in.read(npy("'|i1'", "(2L,)", "\xff\2"), {.answers = {one_hot}});
  CHECK(data.inputs == numbers{-1, 2});
  CHECK(data.labels == indexes{1, 0});
  CHECK(in.read(npy("'|u1'", "(2, 2)", "\7\1\6\2"), {.answers = {"1"}}).classes == words{"6", "7"});
}

TEST_CASE("absurd, damaged and unsuitable arrays are refused") {
  data_folder in;
  CHECK_THROWS_WITH(in.read(idx({~0U, ~0U, ~0U}, "")), says("items that it declares need over"));
  CHECK_THROWS_WITH(in.read(idx({0, 5}, "")), says("its array is empty: 0 x 5"));
  CHECK_THROWS_WITH(in.read(idx({2, 2}, "abc")), says("it declares 4 items, but ends after 3"));
  CHECK_THROWS_WITH(in.read(idx({2, 2}, "abcde")), says("it goes on past the 4 items"));
  CHECK_THROWS_WITH(in.read(npy("'|O'", "(1,)", "")), says("pickled"));
  CHECK_THROWS_WITH(in.read(npy("'<c8'", "(1,)", "")), says("its dtype '<c8' is not read"));
  CHECK_THROWS_WITH(in.read(npy("[('a', '<f4')]", "(1,)", "")), says("an array of records"));
  CHECK_THROWS_WITH(in.read(npy("'<f4'", "(-1,)", "")), says("no proper 'shape'"));
  CHECK_THROWS_WITH(in.read(npy("'<f2'", "(1, 2)", "\0\0\0\x7e"s)),
                    says("row 1, column 2: it is NaN"));

  in.write_gzip("zeros", std::string(1 << 20, '\0'));
  in.write_gzip("bomb", npy("'<f8'", "(16384, 1024)", ""));
  std::ofstream bomb(in.path() / "bomb", std::ios::app);
  for (int i = 0; i < 128; ++i) bomb << std::ifstream(in.path() / "zeros").rdbuf();
  bomb.close();
  CHECK_THROWS_WITH(load(in.rt, std::array{in.path() / "bomb"}),
                    says("limit of 200 times its size"));
}

TEST_CASE("holding out divides the rows by the seed, and keeps each with its answer") {
  dataset all{.features = 1, .outputs = 1};
  for (int i = 0; i < 100; ++i) all.inputs.push_back(static_cast<float>(i));
  all.targets = all.inputs;
  const auto held = [&](std::uint64_t seed) {
    dataset rest = all;
    const dataset part = hold_out(rest, 0.25, seed);
    CHECK(part.rows() == 25);
    CHECK((part.targets == part.inputs && rest.targets == rest.inputs));
    numbers both(100);
    std::ranges::merge(part.inputs, rest.inputs, both.begin());
    CHECK(both == all.inputs);
    return part.inputs;
  };
  const numbers first = held(1);
  CHECK(held(1) == first);
  CHECK(held(2) != first);
  CHECK_THROWS_WITH(hold_out(all, 1, 0), says("below 1"));
}

}  // namespace
}  // namespace lockstep::train
