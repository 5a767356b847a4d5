#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"
#include "tuning/tuning_file.hpp"

namespace lockstep::test {

TEST_CASE("probe saves what it prints, even in place of a damaged tuning file") {
  const shell sh;
  sh.write("here.tuning", "junk");
  const auto probed = sh.run(
      "export LOCKSTEP_TUNING=here.tuning;"
      "lockstep probe --workers 2 --bytes 64k --no-devices --json --save here.tuning");
  INFO(probed.err);
  REQUIRE(probed.status == 0);
  const auto found = nlohmann::json::parse(probed.out);
  CHECK(found["latency"]["pairs"].size() == 1);
  CHECK(found["latency"]["pairs"][0]["ns"] > 0);
  CHECK(found["bandwidth"]["gb_per_s"][0][0] > 0);

  const support::tuning saved = support::read_tuning(sh.path() / "here.tuning");
  CHECK(saved.costs.workers == 2);
  CHECK(saved.costs.l > 0);
  CHECK(saved.costs.l == found["bsp"]["l_ns"]);
  CHECK(saved.costs.g == found["bsp"]["g_ns_per_byte"]);
  CHECK(saved.limits.small_bytes == found["thresholds"]["small_bytes"]);
  CHECK(saved.limits.spin.count() == found["thresholds"]["spin_ns"]);
  CHECK(sh.run("export LOCKSTEP_TUNING=here.tuning; lockstep topo").status == 0);
}

TEST_CASE("probe refuses to save before it measures") {
  const shell sh;
  CHECK_THAT(sh.run("lockstep probe --save no/such.tuning").err, says("create its folder first"));
  const auto imagined = sh.run("lockstep probe --topology other.xml --save t");
  CHECK(imagined.status == 2);
  CHECK_THAT(imagined.err, says("only this machine can be measured"));
}

#ifdef LOCKSTEP_HAS_PLUGINS
TEST_CASE("probe measures devices, with one worker too") {
  const auto drawn = shell().run(
      "export LOCKSTEP_HOST_DEVICES=2 OCL_ICD_VENDORS=$PWD; lockstep probe --workers 1 --bytes "
      "64k");
  CHECK(drawn.status == 0);
  CHECK_THAT(drawn.out, says("takes two workers") && says("GB/s  Host memory 1") &&
                            says("Between devices") && !says("host:0    failed") && !says("\x1b"));
}
#endif

}  // namespace lockstep::test
