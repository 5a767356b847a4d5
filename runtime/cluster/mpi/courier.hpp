// Carries letters over one communicator. A few receives from any source are kept posted, and a
// letter's heading says where it belongs. So transports need neither communicators, which MPI makes
// only by blocking, nor tags, of which it promises just 32,768; and a letter that nobody expects is
// received all the same, and holds up nobody.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <mpi.h>

#include <lockstep/function_ref.hpp>

#include "cluster/mpi/letter.hpp"

namespace lockstep::detail::mpi {

/// Letters that are on their way for one purpose are those that hold a copy of its docket.
using docket = std::shared_ptr<const bool>;
inline docket new_docket() { return std::make_shared<const bool>(); }
inline bool is_settled(const docket& letters) noexcept { return letters.use_count() == 1; }

/// All but `paper` is called in turn, and throws `error` if MPI fails.
class courier {
 public:
  /// Takes over the communicator.
  courier(MPI_Comm own, std::size_t processes);
  courier(const courier&) = delete;
  courier& operator=(const courier&) = delete;
  ~courier() = default;

  stationery& paper() const noexcept { return *paper_; }

  void post(int to, const letter& sent, const docket& purpose = {});
  void poll(function_ref<void(letter&&)> deliver);

  /// To whom a docket's letters have yet to go.
  std::vector<int> addressees(const docket& purpose) const;

  /// After the last `post`. The processes tell each other how many letters they sent, and this
  /// drops what arrives. Says whether all have, and the communicator is freed.
  bool wind_up();

 private:
  struct errand {
    letter carried;
    int peer;
    docket purpose;
  };

  void listen(std::size_t slot);
  letter take(std::size_t slot, const MPI_Status& status);

  MPI_Comm comm_;
  std::shared_ptr<stationery> paper_ = std::make_shared<stationery>();
  std::size_t slots_;                  // the receives, which come first
  std::vector<MPI_Request> requests_;  // and then the sends
  std::vector<errand> errands_;        // one for each request
  std::vector<int> completed_;
  std::vector<MPI_Status> statuses_;

  std::vector<std::uint64_t> posted_to_;
  std::uint64_t received_ = 0;
  std::uint64_t due_ = 0;
  MPI_Request reckoning_ = MPI_REQUEST_NULL;
  bool is_reckoning_ = false;
};

}  // namespace lockstep::detail::mpi
