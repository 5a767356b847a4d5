#include <algorithm>
#include <filesystem>

#include <sys/stat.h>
#include <sys/wait.h>

#include <lockstep/device_check.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/stream.hpp>

#include "mock.hpp"
#include "support/scratch_folder.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;

struct plugin_folder : scratch_folder {
  plugin_folder() { set_plugin_path(path()); }

  fs::path add(const std::string& name) const {
    fs::path file = path() / ("lockstep-" + name + ".so");
    fs::copy_file(LOCKSTEP_MOCK_PLUGIN, file);
    return file;
  }
};

bool lists(const device_list& found, const std::string& id) {
  return std::ranges::count(found.devices, id, &device_info::id) == 1;
}

std::string reason_for(const device_list& found, const fs::path& file) {
  const auto entry =
      std::ranges::find(found.unusable, file.string(), &device_list::unusable_plugin::path);
  return entry == found.unusable.end() ? "" : entry->reason;
}

std::vector<std::string> failed_checks(const std::string& id, const std::string& partner) {
  std::vector<std::string> names;
  for (const device_check& each : check_device(device(id), device(partner))) {
    if (each.outcome != device_check::verdict::failed) continue;
    UNSCOPED_INFO(each.reason);
    names.push_back(each.name);
  }
  return names;
}

}  // namespace

TEST_CASE_METHOD(with_mock, "a rank on a fiber can compile and load, which take a deep stack") {
  runtime rt({.workers = 1});
  std::vector<std::string> refusals;
  rt.run(2, [&](rank&) {
    const device gpu("mock:0");
    mock_kernel(gpu, "add");
    refusals.push_back(message_of([&] { gpu.compile(""); }));
  });
  CHECK_THAT(refusals.at(1), says("mock:0 failed to compile: it has no compiler"));
}

TEST_CASE("each unusable plug-in has its reason, and the rest load") {
  const plugin_folder folder;
  const fs::path cut = folder.add("cut");
  fs::resize_file(cut, 6000);
  const fs::path pipe = folder.path() / "lockstep-pipe.so";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const fs::path foreign = folder.path() / "lockstep-foreign.so";
  fs::create_symlink(LOCKSTEP_PLAIN_LIBRARY, foreign);

  const std::pair<fs::path, const char*> defects[] = {
      {folder.add("incompatible"), "built for version 2.1 of the ABI"},
      {folder.add("incomplete"), "lacks `reduce`"},
      {folder.add("driverless"), "libmock.so.1 is missing"},
      {folder.add("misnamed"), "calls itself \"other\""},
      {folder.write("lockstep-text.so", std::string(200, 'x')),
       "cannot be loaded: it is not a shared object"},
      {folder.write("lockstep-empty.so", ""), "cannot be loaded"},
      {folder.write("libother.so", ""), "is named lockstep-NAME.so"},
      {cut, "cut short"},
      {pipe, "not a readable file"},
      {foreign, "does not export lockstep_plugin_entry"}};
  folder.add("newer");
  folder.add("minimal");

  const device_list found = list_devices();
  for (const auto& [file, reason] : defects) CHECK_THAT(reason_for(found, file), says(reason));
  for (const char* id : {"newer:3", "minimal:0", "host:0"}) CHECK(lists(found, id));
  CHECK_THROWS_WITH(device("driverless:0"),
                    "there is no device driverless:0: libmock.so.1 is missing");
}

TEST_CASE("the search takes the first of a name, and never the working directory") {
  const plugin_folder first;
  const plugin_folder second;
  const fs::path taken = first.add("twin");
  const fs::path hidden = second.add("twin");
  set_plugin_path(first.path().string() + ":/absent:" + second.path().string() + ":" +
                  taken.string());
  device_list found = list_devices();
  CHECK(lists(found, "twin:0"));
  CHECK(reason_for(found, taken).empty());
  CHECK(reason_for(found, hidden) == "it is hidden by " + taken.string());
  CHECK_THAT(reason_for(found, "/absent"), says("No such file"));

  const fs::path before = fs::current_path();
  fs::current_path(first.path());
  set_plugin_path(":.::lockstep-twin.so:");
  found = list_devices();
  fs::current_path(before);
  CHECK_FALSE(lists(found, "twin:0"));
  CHECK_THAT(reason_for(found, "."), says("only absolute paths"));
}

TEST_CASE_METHOD(with_mock, "a wrong id says what there is") {
  CHECK(device("mock") == device("mock:0"));
  CHECK(device("mock:1") != device("mock:0"));
  CHECK_THROWS_WITH(device("mock:4"), "there is no device mock:4: the last is mock:3");
  CHECK_THROWS_WITH(device("mack:0"),
                    says("no plug-in is named \"mack\"; the plug-ins are mock, "));
  for (const char* id : {"", ":0", "mock:", "mock:-1", "mock:0x", "mock:0:0"}) {
    CHECK_THROWS_WITH(device(id), says("is not a device's id"));
  }
}

TEST_CASE_METHOD(with_mock, "the mock conforms, with a partner of its own or another's") {
  CHECK(failed_checks("mock:0", GENERATE("mock:1", "host:0")).empty());
}

TEST_CASE("the conformance suite catches a wrong order and an ignored event") {
  const plugin_folder folder;
  folder.add("sloppy");
  const auto failed = failed_checks("sloppy:0", "sloppy:0");
  CHECK(failed == std::vector<std::string>{"events", "float32 reductions", "float16 reductions",
                                           "bfloat16 reductions"});
}

TEST_CASE_METHOD(with_mock, "a driver that starts on a pinned worker sees all the CPUs") {
  const auto all = static_cast<int>(own_cpus().size());
  runtime rt({.workers = 1});
  bool stays_pinned = false;
  rt.run(1, [&](rank&) {
    const auto before = own_cpus();
    const device opened("mock:0");
    stays_pinned = own_cpus() == before;
  });
  CHECK(mock.cpus_at_open == all);
  CHECK(stays_pinned);
}

TEST_CASE_METHOD(with_mock, "a forked child gets an error, and no hang") {
  const device opened("mock:0");
  const pid_t child = fork();
  if (child == 0) {
    const std::string message = message_of([&] { const stream work(opened); });
    _exit(message.find("before a fork()") == std::string::npos ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("the nearest workers are those on the device's package") {
  const auto object = [](const std::string& type, int index, const std::string& cpus,
                         const std::string& inside) {
    return "<object type=\"" + type + "\" os_index=\"" + std::to_string(index) + "\" cpuset=\"" +
           cpus + "\" complete_cpuset=\"" + cpus + R"(" nodeset="0x1" complete_nodeset="0x1">)" +
           inside + "</object>\n";
  };
  const std::string gpu =
      R"(<object type="PCIDev" pci_busid="0000:3b:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1"/>)";
  const std::string whole = object(
      "Machine", 0, "0xf",
      object("NUMANode", 0, "0xf", "") +
          object("Package", 0, "0x3", object("PU", 0, "0x1", "") + object("PU", 1, "0x2", "")) +
          object("Package", 1, "0xc",
                 object("PU", 2, "0x4", "") + object("PU", 3, "0x8", "") + gpu));
  const scratch_folder folder;
  const topology machine = topology::from_xml(
      folder.write("gpu.xml",
                   "<?xml version=\"1.0\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
                   "<topology version=\"2.0\">\n" +
                       whole + "</topology>\n"));

  const auto near = [&](std::size_t workers, const char* address) {
    device_info info;
    info.pci_address = address;
    return nearest_workers(layout(machine, workers), info);
  };
  using workers = std::vector<std::size_t>;
  CHECK(near(4, "0000:3b:00.0") == workers{2, 3});
  CHECK(near(2, "0000:3b:00.0") == workers{0, 1});
  CHECK(near(4, "0000:99:00.0") == workers{0, 1, 2, 3});
  CHECK(near(4, "") == workers{0, 1, 2, 3});
}

}  // namespace lockstep::test
