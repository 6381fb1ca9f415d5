#include "runtime/formats/parquet/shelf.h"

namespace usql::rt::parquet {

Shelf::Place Shelf::put(Place before, std::span<const StripeBuffer> stripes) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  const size_t start = unwritten_.size();
  unwritten_.put(before);
  for (const StripeBuffer& stripe : stripes) put_stripe(stripe.view(), unwritten_);
  const Place place{file_.written_bytes() + start, unwritten_.size() - start};
  if (unwritten_.size() >= kBufferSize) flush();
  return place;
}

void Shelf::flush() {
  if (unwritten_.size() != 0) file_.append(folder_, std::array{unwritten_.view()});
  unwritten_.clear();
}

void Shelf::fetch(Place latest, std::span<StripeBuffer> stripes) const {
  ByteWriter bytes;
  std::vector<size_t> starts;
  for (Place next = latest; !next.empty(); next = load<Place>(bytes.data() + starts.back())) {
    starts.push_back(bytes.size());
    file_.read(next.offset, bytes.extend(next.size), next.size);
  }
  for (; !starts.empty(); starts.pop_back()) {
    ByteReader reader(bytes.view().substr(starts.back() + sizeof(Place)));
    for (size_t leaf = 0; const Stripe& stripe : take_stripes(stripes.size(), reader)) stripes[leaf++].append(stripe);
  }
}

}  // namespace usql::rt::parquet
