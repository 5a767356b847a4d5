// A rank's mail at a cut, as parcels: those that would fill its mailboxes and arrays as they are
// now, and those that it has sent since the last `sync`. Neither depends on the workers.
#pragma once

#include <cstddef>
#include <span>

#include <lockstep/state_stream.hpp>

#include "rank/post_office.hpp"

namespace lockstep::detail {

/// Copies what a worker's ranks have sent into their entries of `by_sender`.
void sort_unsent(post_office& post, std::size_t worker, std::span<state_writer> by_sender);

void save_mail(const post_office& post, std::size_t rank, const state_writer& unsent,
               state_writer& out);
void load_mail(post_office& post, std::size_t rank, state_reader& in);

}  // namespace lockstep::detail
