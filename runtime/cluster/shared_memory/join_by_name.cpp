#include <lockstep/process_group.hpp>

#include "cluster/shared_memory/shared_transport.hpp"
#include "transport/vigil.hpp"

namespace lockstep {
namespace {

class joining_vigil final : public detail::vigil {
 public:
  joining_vigil(std::string_view name, std::size_t id, const process_group_options& options)
      : vigil(options), name_(name), id_(id) {}

  std::string describe_call() const override {
    return "process " + std::to_string(id_) + " joined \"" + std::string(name_) + "\"";
  }

 private:
  std::string_view name_;
  std::size_t id_;
};

std::unique_ptr<detail::transport> join_by_name(std::string_view name, std::size_t id,
                                                std::size_t size,
                                                const process_group_options& options) {
  joining_vigil watch(name, id, options);
  return detail::shm::shared_transport::join(name, id, size, options.join_timeout, watch);
}

}  // namespace

process_group::process_group(std::string_view name, std::size_t id, std::size_t size,
                             const process_group_options& options)
    : process_group(join_by_name(name, id, size, options), options) {}

}  // namespace lockstep
