#include <string>

#include <lockstep/detail/endpoint.hpp>
#include <lockstep/error.hpp>

#include "rank/team.hpp"

namespace lockstep::detail {
namespace {

std::string name_of(const collective_call& kind) {
  return std::string(kind.verb) + "<" + std::string(kind.type) + ">";
}

}  // namespace

endpoint::endpoint(rank& self, const collective_call& kind, std::size_t extent)
    : ranks_(self.size()),
      id_(static_cast<std::uint32_t>(self.id())),
      office_(self.place().players().post()),
      kind_(kind),
      extent_(extent) {
  if (!is_body_of(id_)) refuse(0);
  office_.open(*this);
}

endpoint::~endpoint() {
  if (ranks_ != 0) office_.close(*this);
}

void endpoint::request(std::size_t recipient, std::size_t offset, void* into, std::size_t bytes) {
  if (ranks_ == 0) refuse(recipient);
  office_.request(*this, recipient, offset, into, bytes);
}

void endpoint::refuse(std::size_t recipient) const {
  const std::string user = "rank " + std::to_string(id_) + " used a " + name_of(kind_);
  if (ranks_ == 0) throw error(user + " after its run had ended");
  if (this_thread.in_task) {
    throw error(user +
                " inside a loop or task, where others may be using it too; use it from the rank's "
                "own body");
  }
  if (!is_body_of(id_)) refuse_caller(id_);
  throw error(user + " to reach rank " + std::to_string(static_cast<std::ptrdiff_t>(recipient)) +
              ", but the ranks are 0 to " + std::to_string(ranks_ - 1));
}

void endpoint::refuse_indexes(std::size_t first, std::size_t count, std::size_t size) const {
  throw error("rank " + std::to_string(id_) + " reached for " + std::to_string(count) +
              (count == 1 ? " element" : " elements") + " at index " +
              std::to_string(static_cast<std::ptrdiff_t>(first)) + " of a " + name_of(kind_) +
              " that has " + std::to_string(size) + " on each rank");
}

}  // namespace lockstep::detail
