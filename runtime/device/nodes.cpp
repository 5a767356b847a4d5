// A superstep's nodes for devices. To the superstep, each is a task that blocks.

#include <utility>

#include <lockstep/superstep.hpp>

namespace lockstep {
namespace {

// A body's buffers and the host memory that it named must be out of use before the run ends.
void wait_regardless(stream& work) noexcept {
  try {
    work.wait();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): an earlier failure is on its way
  }
}

}  // namespace

node superstep::add_for_device(std::string name, const char* kind, const device& where,
                               std::function<void(stream&)> body) {
  auto run = [name, work = stream(where), body = std::move(body)]() mutable {
    try {
      body(work);
      work.wait();
    } catch (const device_error& failure) {
      wait_regardless(work);
      throw device_error(failure.cause(), "in node \"" + name + "\", " + failure.what());
    } catch (...) {
      wait_regardless(work);
      throw;
    }
  };
  return add(std::move(name), kind, detail::extent_reader(1), {},
             std::make_unique<detail::task_body<decltype(run)>>(std::move(run)), where.id());
}

node superstep::on_device(std::string name, const device& where,
                          std::function<void(stream&)> body) {
  if (!body) throw error("the node \"" + name + "\" has no body");
  return add_for_device(std::move(name), "on_device", where, std::move(body));
}

node superstep::add_copy(std::string name, const detail::region& from, const detail::region& to) {
  detail::check_copy(from, to);
  return add_for_device(std::move(name), "copy", (to.is_on_device ? to : from).where(),
                        [from, to](stream& work) { work.copy_bytes(from, to); });
}

}  // namespace lockstep
