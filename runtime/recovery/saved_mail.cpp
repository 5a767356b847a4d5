#include "recovery/saved_mail.hpp"

#include <algorithm>
#include <string>

namespace lockstep::detail {
namespace {

void put_parcel(state_writer& out, const parcel& header, const std::byte* payload) {
  out.put(header);
  std::copy_n(payload, header.bytes, out.extend(header.bytes).data());
}

}  // namespace

void sort_unsent(post_office& post, std::size_t worker, std::span<state_writer> by_sender) {
  for (std::size_t rank = 0; rank < by_sender.size(); ++rank) {
    if (post.worker_of(rank) == worker) by_sender[rank].clear();
  }
  post.for_each_unsent(worker, [&](const parcel& header, const std::byte* payload) {
    put_parcel(by_sender[header.to.sender], header, payload);
  });
}

void save_mail(const post_office& post, std::size_t rank, const state_writer& unsent,
               state_writer& out) {
  out.put(post.describe_holdings(rank));
  out.put(unsent.bytes());
  post.for_each_held(rank, [&](const parcel& header, const std::byte* payload) {
    put_parcel(out, header, payload);
  });
}

void load_mail(post_office& post, std::size_t rank, state_reader& in) {
  const std::string holdings = post.describe_holdings(rank);
  if (const auto saved = in.get<std::string>(); saved != holdings) {
    in.refuse("are " + saved + ", but rank " + std::to_string(rank) + " holds " + holdings);
  }
  const auto each_parcel = [&](state_reader& from, const auto& accepts) {
    while (!from.is_at_end()) {
      const auto header = from.get<parcel>();
      if (!accepts(header, from.take(header.bytes).data())) in.refuse("hold mail of another type");
    }
  };

  state_reader unsent("undelivered mail", in.take(in.get<std::uint64_t>()));
  each_parcel(unsent, [&](const parcel& header, const std::byte* payload) {
    return header.to.sender == rank && post.send_again(header, payload);
  });
  post.before_delivery(rank);
  each_parcel(in, [&](const parcel& header, const std::byte* payload) {
    return header.to.recipient == rank && post.deliver_again(header, payload);
  });
  post.after_delivery(rank);
}

}  // namespace lockstep::detail
