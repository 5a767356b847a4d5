// A reduction across NUMA domains, as a pipeline with one meeting for each batch of items:
//
//  1. A domain's workers slice the batch, and fold their domain's ranks into a few partial results.
//  2. All the workers slice it again, and each finishes its slice from every domain's partials.
//  3. A domain's workers slice it once more, and copy the results to their domain's ranks.
//
// That is a reduce-scatter and an all-gather between the domains. Each step reads what the one
// before wrote in the previous round, so odd and even batches have scratch memory of their own.

#include <algorithm>

#include "collective/algorithms.hpp"
#include "collective/fixed_order.hpp"
#include "collective/reduction.hpp"

namespace lockstep::detail {
namespace {

class pipeline {
 public:
  pipeline(delegate& self, const terms& agreed)
      : self_(self),
        agreed_(agreed),
        seats_(self.place.seats),
        domain_(seats_.domain_of(self.crew)),
        wide_bytes_(reducer(*agreed.call, agreed.operation).wide_bytes()) {
    const std::size_t each = std::max<std::size_t>(1, self.place.options.chunk_bytes / wide_bytes_);
    const std::size_t per_domain = seats_.crews() / seats_.domains().size();
    batch_ = std::clamp<std::size_t>(agreed.items, 1, each * per_domain);
  }

  bool run() {
    make_room();
    const std::size_t batches = (agreed_.items + batch_ - 1) / batch_;
    for (std::size_t round = 0; round < batches + 2; ++round) {
      const auto steps = [&] {
        const job work(agreed_, self_.place.desks, self_.ranks().start(), self_.room);
        if (round < batches) fold_domain(work, round);
        if (round >= 1 && round <= batches) finish_slice(work, round - 1);
        if (round >= 2) deliver(work, round - 2);
      };
      if (!self_.meet() || !self_.reach_out(steps)) return false;
    }
    return self_.meet();
  }

 private:
  range items_of(std::size_t batch) const {
    return {batch * batch_, std::min((batch + 1) * batch_, agreed_.items)};
  }
  range share_in_domain(const job& work, std::size_t batch) const {
    return work.slice(items_of(batch), domain_.size(), self_.crew - domain_.start());
  }

  template <class Visit>
  void for_each_partial(range domain, const Visit& visit) const {
    std::size_t index = 0;
    for_each_subtree({0, seats_.ranks()}, seats_.ranks_of(domain),
                     [&](range node) { visit(node, index++); });
  }

  // Nothing is written yet, so each page will lie near the worker that first writes it.
  void make_room() const {
    shelf& own = self_.place.shelves[self_.crew];
    if (self_.crew == 0) own.results.at_least(2 * batch_ * agreed_.call->bytes);
    if (self_.crew != domain_.start()) return;
    std::size_t partials = 0;
    for_each_partial(domain_, [&](range, std::size_t) { ++partials; });
    own.partials.at_least(2 * partials * batch_ * wide_bytes_);
  }

  std::byte* partial(range domain, std::size_t index, std::size_t item) const {
    return self_.place.shelves[domain.start()].partials.data() +
           (2 * index * batch_ + item % (2 * batch_)) * wide_bytes_;
  }
  std::byte* result(std::size_t item) const {
    return self_.place.shelves[0].results.data() + item % (2 * batch_) * agreed_.call->bytes;
  }

  void fold_domain(const job& work, std::size_t batch) const {
    const range items = share_in_domain(work, batch);
    for_each_partial(domain_, [&](range node, std::size_t index) {
      reduction(work).fold_inputs(node, items, partial(domain_, index, items.start()));
    });
  }

  void finish_slice(const job& work, std::size_t batch) const {
    const auto partials = [&](range node, std::size_t item) {
      const std::byte* found = nullptr;
      const range domain = seats_.domain_of(seats_.crew_of(node.start()));
      for_each_partial(domain, [&](range each, std::size_t index) {
        if (each == node) found = partial(domain, index, item);
      });
      return found;
    };
    const range items = work.slice(items_of(batch), seats_.crews(), self_.crew);
    reduction(work, partials).finish_partials(items, result(items.start()));
  }

  void deliver(const job& work, std::size_t batch) const {
    const range items = share_in_domain(work, batch);
    work.deliver(result(items.start()), items, seats_.ranks_of(domain_));
  }

  delegate& self_;
  const terms& agreed_;
  const seating& seats_;
  range domain_;
  std::size_t wide_bytes_;
  std::size_t batch_;
};

}  // namespace

bool run_hierarchical(delegate& self, const terms& agreed) {
  if (is_reduction(agreed.shape())) return pipeline(self, agreed).run();

  // With nothing to combine, only the last step is left, and it reads the inputs themselves.
  const auto copy_into_domain = [&] {
    const range domain = self.place.seats.domain_of(self.crew);
    const job work(agreed, self.place.desks, self.ranks().start(), self.room);
    work.run(work.slice({0, agreed.items}, domain.size(), self.crew - domain.start()),
             self.place.seats.ranks_of(domain));
  };
  return self.meet() && self.reach_out(copy_into_domain) && self.meet();
}

}  // namespace lockstep::detail
