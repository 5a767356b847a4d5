// Opens the page in headless Chromium, and looks at what its scripts have made of it.

#include "report_fixture.hpp"

namespace lockstep::test {
namespace {

/// Zooms, points at the slow worker and picks other series, and writes down what it sees.
constexpr std::string_view visit = R"(<script>
const note = (text) => document.querySelector("main").append(`[${text}]`);
const press = (label) => [...document.querySelectorAll("button")].find((b) => b.textContent === label).click();
const plot = () => document.querySelector("#timeline canvas");
press("Zoom in");
note(plot().getAttribute("aria-label"));
const box = plot().getBoundingClientRect();
plot().dispatchEvent(new PointerEvent("pointermove", { clientX: box.right - 20, clientY: box.top + 70 }));
note(document.getElementById("tip").textContent.match(/: .*/));
const menu = document.querySelector("select");
menu.value = 2;
menu.dispatchEvent(new Event("change"));
note(document.getElementById("timeline").textContent);
press("Show");
</script>)";

std::string opened_in_browser(const json& trace) {
  const shell sh;
  sh.write("run.json", trace.dump());
  REQUIRE(sh.run("lockstep report run.json --html run.html" + with_tuning()).status == 0);
  sh.write("run.html", sh.read("run.html").append(visit));
  // Chromium's sandbox starts neither as root nor in most containers. No host name resolves.
  const auto browser =
      sh.run("HOME=$PWD " + shell_word(LOCKSTEP_BROWSER) +
             " --headless --no-sandbox --disable-gpu --user-data-dir=profile"
             " --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
             " --enable-logging=stderr --dump-dom \"file://$PWD/run.html\"");
  INFO(browser.err);
  REQUIRE(browser.status == 0);
  CHECK_THAT(browser.err, !says("CONSOLE"));  // a script's error, or an attempt to load something
  return browser.out.substr(0, browser.out.find("<script id=\"data\""));
}

}  // namespace

TEST_CASE("the page draws a timeline, a heat map and the task graph, and names stay text") {
  json trace = trace_naming_everything("</script><i>&lt;<!--/* code */");
  trace["lockstep"]["series"][0]["nodes"][1]["name"] = "<i>gather";
  const std::string page = opened_in_browser(trace);
  CHECK_THAT(page, says(">&lt;/script&gt;&lt;i&gt;&amp;lt;&lt;!--/* code */ ran for 1 ms</h1>"));
  CHECK_THAT(page, !says("<i>"));
  CHECK_THAT(page, says("<td>1.22×</td>"));
  CHECK_THAT(page, says("aria-label=\"6 slices over 235 µs\""));
  CHECK_THAT(page, says("[3 slices over 118 µs][: 230 µs][The trace keeps no detail"));
  CHECK_THAT(page, says("aria-label=\"Waiting of 2 participants in 1 bins\""));
  CHECK_THAT(page, says("class=\"edge\"") && says(">&lt;i&gt;gather</text>") &&
                       says("class=\"node late\" transform=\"translate(2 18)\""));
}

}  // namespace lockstep::test
